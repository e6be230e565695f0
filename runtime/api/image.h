// Pitched images in device memory.

#ifndef WAVEKILN_RUNTIME_API_IMAGE_H_
#define WAVEKILN_RUNTIME_API_IMAGE_H_

#include <array>
#include <utility>

#include "wavekiln/runtime/api/eager.h"

namespace wavekiln {

struct ImageSize {
  int64_t width = 0;
  int64_t height = 0;
  bool operator==(const ImageSize&) const = default;
};

struct Rect {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;
};

// The caller's pixels. The pitch is in bytes; 0 means that rows have no padding.
template <typename T>
struct HostImage {
  const T* pixels = nullptr;
  ImageSize size;
  int64_t pitch = 0;
};

namespace internal {

// The parts of Image that do not depend on its parameters.
struct Pitched {
  static absl::StatusOr<Pitched> Allocate(const Device& device, DType dtype, ImageSize size,
                                          int channels);
  absl::StatusOr<Pitched> Region(const Rect& rect) const;

  DeviceTensor tensor;
  int64_t pitch = 0;
};

absl::StatusOr<bool> AreEqual(Stream& stream, const DeviceTensor& a, const DeviceTensor& b);

}  // namespace internal

// It stands for a DeviceTensor of [height, width] or [height, width, channels] wherever one is
// taken, and no call writes its padding. It moves; a copy takes a stream, so CopyOf makes those.
// Threads and lifetimes are as for DeviceTensor.
template <typename T, int kChannels = 1>
class Image {
 public:
  static_assert(kChannels == 1 || kChannels == 3 || kChannels == 4);
  using Pixel = std::conditional_t<kChannels == 1, T, std::array<T, kChannels>>;

  // Empty, with a pitch of 0.
  Image() = default;
  Image(Image&& other) noexcept { swap(other); }
  Image& operator=(Image other) noexcept {
    swap(other);
    return *this;
  }

  // The pixels are not set.
  static absl::StatusOr<Image> Create(const Device& device, ImageSize size) {
    return From(internal::Pitched::Allocate(device, DTypeOf<T>(), size, kChannels));
  }
  static absl::StatusOr<Image> Create(const Device& device, int64_t width, int64_t height) {
    return Create(device, {width, height});
  }

  static absl::StatusOr<Image> CopyOf(Stream& stream, const Image& source) {
    absl::StatusOr<Image> copy = Create(stream.device(), source.size());
    return copy.ok() ? After(eager::Copy(stream, source, *copy), copy) : copy.status();
  }
  static absl::StatusOr<Image> CopyOf(Stream& stream, const HostImage<T>& source) {
    absl::StatusOr<Image> copy = Create(stream.device(), source.size);
    return copy.ok() ? After(copy->CopyFrom(stream, source.pixels, source.pitch), copy)
                     : copy.status();
  }

  int64_t width() const { return data().shape()[1]; }
  int64_t height() const { return data().shape()[0]; }
  ImageSize size() const { return {width(), height()}; }
  // Bytes from one row to the next. Never derive it from the width.
  int64_t pitch() const { return pixels_.pitch; }
  // BufferOf, in interop.h, gives its VkBuffer.
  const DeviceTensor& data() const { return pixels_.tensor; }
  operator const DeviceTensor&() const { return data(); }  // NOLINT(google-explicit-constructor)

  // A region of interest: an image that shares these pixels.
  absl::StatusOr<Image> Region(const Rect& rect) const { return From(pixels_.Region(rect)); }

  absl::Status Set(Stream& stream, const Pixel& value) {
    if constexpr (kChannels == 1) {
      return eager::Set(stream, Tensor(std::vector<T>{value}), data());
    } else {
      return eager::Set(stream, Tensor(std::vector<T>(value.begin(), value.end())), data());
    }
  }

  // One pixel. Both wait for the stream.
  absl::StatusOr<Pixel> PixelAt(Stream& stream, int64_t x, int64_t y) const {
    const absl::StatusOr<Image> one = Region({x, y, 1, 1});
    Pixel pixel = {};
    const absl::Status status =
        one.ok() ? one->CopyTo(stream, reinterpret_cast<T*>(&pixel)) : one.status();
    if (!status.ok()) return status;
    return pixel;
  }
  absl::Status SetPixel(Stream& stream, int64_t x, int64_t y, const Pixel& value) {
    absl::StatusOr<Image> one = Region({x, y, 1, 1});
    const absl::Status status =
        one.ok() ? one->CopyFrom(stream, reinterpret_cast<const T*>(&value)) : one.status();
    return status.ok() ? stream.Synchronize() : status;
  }

  // Whether the sizes and all the pixels are equal, whatever the pitches. It waits for the stream.
  absl::StatusOr<bool> Equals(Stream& stream, const Image& other) const {
    if (size() != other.size()) return false;
    return internal::AreEqual(stream, data(), other.data());
  }

  // The host's pitch is as in HostImage. CopyTo waits; Stream::Download is the form that does not.
  absl::Status CopyFrom(Stream& stream, const T* pixels, int64_t pitch = 0) {
    return stream.Upload(pixels, pitch, data());
  }
  absl::Status CopyTo(Stream& stream, T* pixels, int64_t pitch = 0) const {
    const absl::Status status = stream.Download(data(), pixels, pitch);
    return status.ok() ? stream.Synchronize() : status;
  }

  void swap(Image& other) noexcept { std::swap(pixels_, other.pixels_); }

 private:
  static absl::StatusOr<Image> From(absl::StatusOr<internal::Pitched> pixels) {
    if (!pixels.ok()) return pixels.status();
    Image image;
    image.pixels_ = *std::move(pixels);
    return image;
  }
  static absl::StatusOr<Image> After(const absl::Status& status, absl::StatusOr<Image>& image) {
    if (!status.ok()) return status;
    return std::move(image);
  }

  internal::Pitched pixels_ = {
      *DeviceTensor().View({DTypeOf<T>(), kChannels == 1 ? Shape{0, 0} : Shape{0, 0, kChannels}})};
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_API_IMAGE_H_

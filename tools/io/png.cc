#include "wavekiln/tools/io/png.h"

#include <png.h>

#include <cstdio>
#include <memory>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/pixels.h"

namespace wavekiln {
namespace {

class PngReader {
 public:
  PngReader() = default;
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::StatusOr<Tensor> Read(std::FILE* file, int64_t file_bytes, bool mono) {
    WK_RETURN_IF_ERROR(Guarded([&] {
      png_init_io(png_, file);
      png_read_info(png_, info_);
      png_set_expand(png_);
      png_set_swap(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    }));
    const TensorType type = {png_get_bit_depth(png_, info_) == 16 ? DType::kUint16 : DType::kUint8,
                             {png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                              png_get_channels(png_, info_)}};
    WK_RETURN_IF_ERROR(CheckPictureSize(type.shape));
    // Deflate shrinks by 1032 at most, and a pixel takes a bit at least.
    if (type.shape[0] * type.shape[1] > file_bytes * 1032 * 8)
      return Invalid("it is cut off: it cannot hold ", ToString(type));

    Tensor pixels(type);
    std::vector<png_bytep> rows(type.shape[0]);
    for (size_t y = 0; y < rows.size(); ++y)
      rows[y] = reinterpret_cast<png_bytep>(pixels.mutable_bytes().data()) +
                y * png_get_rowbytes(png_, info_);
    WK_RETURN_IF_ERROR(Guarded([&] { png_read_image(png_, rows.data()); }));
    return SelectSamples(pixels, type.shape[2] < 3 ? std::vector{0} : std::vector{0, 1, 2}, mono);
  }

 private:
  // libpng leaves `calls` by longjmp, so they must own nothing.
  absl::Status Guarded(absl::FunctionRef<void()> calls) {
    if (info_ == nullptr) return PastLimit("the host is out of memory");
    if (setjmp(png_jmpbuf(png_)) != 0) return Invalid("cannot read it as PNG: ", error_);
    calls();
    return absl::OkStatus();
  }

  static void OnError(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::string error_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError,
                                            [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

absl::StatusOr<Tensor> ReadPng(const std::filesystem::path& path, bool mono) {
  WK_ASSIGN_OR_RETURN(const int64_t bytes, ReadableSize(path));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (file == nullptr) return Invalid("cannot open ", path.string());
  return Within(path.string(), PngReader().Read(file.get(), bytes, mono));
}

}  // namespace wavekiln

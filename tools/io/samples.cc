#include "wavekiln/tools/io/samples.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

std::map<std::string, DType> Parts() {
  using enum DType;
  return {{"i8", kInt8},    {"i16", kInt16},  {"i32", kInt32},   {"u8", kUint8},
          {"u16", kUint16}, {"u32", kUint32}, {"f32", kFloat32}, {"f64", kFloat64}};
}

double FullScale(DType part) { return IsFloating(part) ? 1 : std::ldexp(1, 8 * SizeOf(part) - 1); }
double Middle(DType part) { return IsUnsigned(part) ? FullScale(part) : 0; }

template <typename From, typename To>
void Scale(std::span<const std::byte> bytes, std::span<To> parts) {
  // Narrow integers are exact in float.
  using Wide = std::conditional_t<sizeof(From) <= 2, To, double>;
  const auto middle = static_cast<Wide>(Middle(DTypeOf<From>()));
  const auto step = static_cast<Wide>(1 / FullScale(DTypeOf<From>()));
  for (size_t i = 0; i < parts.size(); ++i) {
    From value;
    std::memcpy(&value, &bytes[i * sizeof(From)], sizeof(From));
    parts[i] = static_cast<To>((static_cast<Wide>(value) - middle) * step);
  }
}

template <typename To>
void Scale(DType from, std::span<const std::byte> bytes, std::span<To> parts) {
  const auto try_each = [&](auto... zeros) {
    ((DTypeOf<decltype(zeros)>() == from ? Scale<decltype(zeros)>(bytes, parts) : void()), ...);
  };
  try_each(int8_t{}, int16_t{}, int32_t{}, uint8_t{}, uint16_t{}, uint32_t{}, float{}, double{});
}

template <typename T>
Tensor Averaged(const Tensor& frames) {
  const int64_t channels = frames.shape()[1];
  Tensor means(TensorType{frames.dtype(), {frames.shape()[0], 1}});
  for (const T* frame = frames.values<T>().data(); T & mean : means.mutable_values<T>()) {
    mean = static_cast<T>(std::accumulate(frame, frame + channels, 0.0) /
                          static_cast<double>(channels));
    frame += channels;
  }
  return means;
}

std::vector<std::byte> InNativeForm(std::span<const std::byte> stored, const SampleFormat& format) {
  const int width = format.part_bytes();
  const int full = SizeOf(format.part);
  std::vector<std::byte> native(stored.size() / width * full);
  for (size_t i = 0; i < stored.size() / width; ++i) {
    for (int b = 0; b < width; ++b)
      native[(i + 1) * full - width + b] =
          stored[i * width + (format.big_endian ? width - 1 - b : b)];
  }
  return native;
}

}  // namespace

absl::StatusOr<SampleFormat> SampleFormat::Parse(const std::string& name) {
  absl::string_view rest = name;
  SampleFormat format = {DType::kFloat32, absl::ConsumePrefix(&rest, "c"),
                         absl::ConsumeSuffix(&rest, "_be")};
  if (!format.is_complex) absl::ConsumePrefix(&rest, "r");
  if (!format.big_endian) absl::ConsumeSuffix(&rest, "_le");
  const std::string part =
      absl::ConsumePrefix(&rest, "s") ? absl::StrCat("i", rest) : absl::StrCat(rest);
  format.is_24_bit = part == "i24";
  if (!format.is_24_bit && !Parts().contains(part))
    return Invalid(
        "'", name,
        "' is not a format of samples, such as cu8, cs8, cs16, cf32, s16, f32 or ci16_be");
  format.part = format.is_24_bit ? DType::kInt32 : Parts().at(part);
  return format;
}

absl::StatusOr<std::string> SampleFormat::SigmfName() const {
  if (is_24_bit) return Invalid("SigMF has no type of 24 bits");
  for (const auto& [name, dtype] : Parts()) {
    if (dtype == part)
      return absl::StrCat(is_complex ? "c" : "r", name,
                          SizeOf(part) == 1 ? ""
                          : big_endian      ? "_be"
                                            : "_le");
  }
  return Invalid("SigMF has no type for ", Name(part));
}

SampleDecoder SampleDecoder::For(SampleFormat format, int64_t channels, Intake intake) {
  intake.iq = intake.iq && channels == 2 && !format.is_complex;
  format.is_complex = format.is_complex || intake.iq;
  return {format, intake.iq ? 1 : channels, intake};
}

TensorType SampleDecoder::TypeFor(int64_t frames) const {
  const DType part =
      intake.part.value_or(format.part == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32);
  const int64_t rows = intake.mono && !format.is_complex ? 1 : channels;
  return {format.is_complex ? *ComplexOf(part) : part,
          rows > 1 || intake.keeps_axis ? Shape{rows, frames} : Shape{frames}};
}

Tensor SampleDecoder::Decode(std::span<const std::byte> frames) const {
  const TensorType type = TypeFor(std::ssize(frames) / frame_bytes());
  std::vector<std::byte> native;
  if (format.big_endian || format.is_24_bit) frames = native = InNativeForm(frames, format);
  const bool is_double = PartOf(type.dtype) == DType::kFloat64;
  Tensor samples = Tensor::Uninitialized({type.dtype, {type.shape.back(), channels}});
  is_double ? Scale(format.part, frames, samples.mutable_values<double>())
            : Scale(format.part, frames, samples.mutable_values<float>());
  if (samples.elements() != type.elements())
    samples = is_double ? Averaged<double>(samples) : Averaged<float>(samples);
  return *(samples.shape()[1] == 1 || type.rank() == 1 ? samples : Transposed(samples, {1, 0}))
              .As(type);
}

TensorSource Interleaved(const SampleDecoder& decoder, int64_t frames, FrameReader read) {
  return {decoder.TypeFor(frames),
          [decoder, read = std::move(read)](const Region& region) -> absl::StatusOr<Tensor> {
            Tensor raw = Tensor::Uninitialized(
                {DType::kUint8, {region.shape.back() * decoder.frame_bytes()}});
            const std::span<std::byte> bytes = raw.mutable_bytes();
            WK_RETURN_IF_ERROR(read(region.start.back(), bytes));
            const Tensor all = decoder.Decode(bytes);
            return Reframed(all,
                            Region::Whole(all.shape())
                                .With(region.rank() - 1, region.start.back(), region.shape.back()),
                            region);
          }};
}

std::string DescribeLeftover(int64_t bytes) {
  return absl::StrCat("it ends inside a sample; the last ", bytes,
                      bytes == 1 ? " byte is" : " bytes are", " left out");
}

SampleFile SamplesIn(std::shared_ptr<OpenFile> file, int64_t offset, int64_t bytes,
                     const SampleDecoder& decoder) {
  const int64_t width = decoder.frame_bytes();
  const auto read = [=, file = std::move(file)](int64_t first, std::span<std::byte> frames) {
    return file->ReadAt(offset + first * width, frames);
  };
  SampleFile recording = {.source = Interleaved(decoder, bytes / width, read),
                          .is_paired = decoder.intake.iq};
  // One channel lies in the file as it will in memory.
  if (decoder.channels == 1) {
    const TensorType type = recording.source.type;
    recording.source = TensorSource::Flat(
        type, [all = recording.source.read, type](int64_t first, std::span<std::byte> samples) {
          const int size = SizeOf(type.dtype);
          WK_ASSIGN_OR_RETURN(const Tensor part, all(Region::Whole(type.shape)
                                                         .With(type.rank() - 1, first / size,
                                                               std::ssize(samples) / size)));
          std::ranges::copy(part.bytes(), samples.begin());
          return absl::OkStatus();
        });
  }
  if (bytes % width != 0) recording.warnings.push_back(DescribeLeftover(bytes % width));
  return recording;
}

absl::StatusOr<SampleFile> OpenRaw(const std::string& path, const SampleDecoder& decoder) {
  WK_ASSIGN_OR_RETURN(const int64_t size, ReadableSize(path));
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
  return SamplesIn(file, 0, size, decoder);
}

absl::Status SampleEncoder::Check(DType from, const SampleFormat& to) {
  if (IsComplex(from) != to.is_complex)
    return Invalid("its samples are ", to.is_complex ? "complex" : "real", ", but the output is ",
                   Name(from));
  if (to.big_endian) return Invalid("samples are written little-endian");
  if (IsFloating(from)) return absl::OkStatus();
  if (to.is_24_bit) return Invalid("it takes floats, not ", Name(from));
  if (PartOf(from) == to.part) return absl::OkStatus();
  return Invalid("it takes floats or ", Name(to.part), ", not ", Name(from));
}

Tensor SampleEncoder::Encode(const Tensor& block, int time_axis) {
  std::vector<int> order(block.shape().size());
  std::iota(order.begin(), order.end(), 0);
  if (!order.empty())
    std::rotate(order.begin(), order.begin() + time_axis, order.begin() + time_axis + 1);
  Tensor frames = Transposed(block, order);
  const DType from = PartOf(block.dtype());
  if (from == format_.part) return frames;

  const int64_t count = block.type().bytes() / SizeOf(from);
  const int width = format_.part_bytes();
  const double full = std::ldexp(1, 8 * width - 1);
  Tensor encoded(TensorType{DType::kUint8, {count * width}});
  std::byte* bytes = encoded.mutable_bytes().data();
  for (int64_t i = 0; i < count; ++i) {
    const double value = LoadScalar(from, frames.bytes().data(), i).real();
    if (IsFloating(format_.part)) {
      StoreScalar(Scalar::Float(value), format_.part, bytes, i);
      continue;
    }
    const double level = std::round(value * full);
    peak_ = std::fmax(peak_, std::abs(value));
    clipped_ += std::abs(level) <= full ? 0 : 1;
    const double kept = std::isnan(level) ? 0 : std::clamp(level, -full, full - 1);
    const auto stored = static_cast<int64_t>(kept + Middle(format_.part));
    std::memcpy(bytes + i * width, &stored, width);
  }
  return encoded;
}

std::string SampleEncoder::DescribeClipping() const {
  if (clipped_ == 0) return "";
  return absl::StrFormat(
      "%d samples were clipped or were not numbers; the peak is %.3g times full scale", clipped_,
      peak_);
}

}  // namespace wavekiln

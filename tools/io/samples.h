// Headerless, interleaved samples, as radios and SigMF have them.

#ifndef WAVEKILN_TOOLS_IO_SAMPLES_H_
#define WAVEKILN_TOOLS_IO_SAMPLES_H_

#include <functional>
#include <optional>
#include <string>

#include "wavekiln/graph/open_file.h"
#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

struct SampleFormat {
  // cu8, cs8, cs16, cf32, s16, s24, f32 and their like, or a SigMF datatype such as ci16_be.
  static absl::StatusOr<SampleFormat> Parse(const std::string& name);
  static SampleFormat Of(DType dtype) { return {PartOf(dtype), IsComplex(dtype)}; }

  int part_bytes() const { return is_24_bit ? 3 : SizeOf(part); }
  int bytes() const { return part_bytes() * (is_complex ? 2 : 1); }
  absl::StatusOr<std::string> SigmfName() const;

  DType part;
  bool is_complex = false;
  bool big_endian = false;
  bool is_24_bit = false;  // The part is then int32, of which the high bytes are stored.
};

// How a graph's input takes a recording.
struct Intake {
  std::optional<DType> part = {};  // float32 or float64. By default, only float64 gives float64.
  bool mono = false;               // Real channels are averaged.
  bool keeps_axis = false;         // One channel is [1, samples] rather than [samples].
  bool iq = false;                 // Two real channels are one complex one.
};

// Integers are scaled by 2^-(bits - 1), unsigned ones after half their range is subtracted.
struct SampleDecoder {
  static SampleDecoder For(SampleFormat format, int64_t channels, Intake intake);

  int64_t frame_bytes() const { return format.bytes() * channels; }
  TensorType TypeFor(int64_t frames) const;
  Tensor Decode(std::span<const std::byte> frames) const;

  SampleFormat format;
  int64_t channels;
  Intake intake;  // Its `iq` says whether two channels were joined.
};

// Fills `bytes` with whole frames, from the first on.
using FrameReader = std::function<absl::Status(int64_t first, std::span<std::byte> bytes)>;
TensorSource Interleaved(const SampleDecoder& decoder, int64_t frames, FrameReader read);

// For bytes that are left over at the end.
std::string DescribeLeftover(int64_t bytes);
// A stretch of a file, as a recording.
SampleFile SamplesIn(std::shared_ptr<OpenFile> file, int64_t offset, int64_t bytes,
                     const SampleDecoder& decoder);
absl::StatusOr<SampleFile> OpenRaw(const std::string& path, const SampleDecoder& decoder);

// The other way, for little-endian formats. Floats are scaled to integers, and clipped.
class SampleEncoder {
 public:
  static absl::Status Check(DType from, const SampleFormat& to);
  explicit SampleEncoder(const SampleFormat& format) : format_(format) {}

  // With `time_axis` outermost.
  Tensor Encode(const Tensor& block, int time_axis);
  // A warning if samples were past full scale or not numbers, or else nothing.
  std::string DescribeClipping() const;

 private:
  SampleFormat format_;
  int64_t clipped_ = 0;
  double peak_ = 0;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SAMPLES_H_

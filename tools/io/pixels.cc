#include "wavekiln/tools/io/pixels.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln {

absl::Status CheckPictureSize(const Shape& shape) {
  if (Elements(shape) <= int64_t{1} << 30) return absl::OkStatus();
  return PastLimit("its size ", ToString(shape), " is past the limit of 2^30 samples");
}

Tensor SelectColours(const Tensor& pixels, int colours, bool mono) {
  TensorType type = pixels.type();
  const int64_t samples = type.shape.back();
  type.shape.pop_back();
  const int64_t count = type.elements();
  if (colours > 1 && mono) {
    Tensor grey(TensorType{DType::kFloat32, type.shape});
    const std::span<float> means = grey.mutable_values<float>();
    for (int64_t i = 0; i < count; ++i) {
      double sum = 0;
      for (int c = 0; c < colours; ++c) sum += pixels.ComplexAt(i * samples + c).real();
      means[i] = static_cast<float>(sum / colours);
    }
    return grey;
  }

  if (colours > 1) type.shape.push_back(colours);
  if (colours == samples) return *pixels.As(type);
  Tensor kept(type);
  std::byte* to = kept.mutable_bytes().data();
  const int64_t width = SizeOf(type.dtype);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * colours * width, &pixels.bytes()[i * samples * width], colours * width);
  return kept;
}

}  // namespace wavekiln

#include "wavekiln/tools/io/pixels.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln {

absl::Status CheckPictureSize(const Shape& shape) {
  if (Elements(shape) <= int64_t{1} << 30) return absl::OkStatus();
  return PastLimit("its size ", ToString(shape), " is past the limit of 2^30 samples");
}

TensorType SelectedType(TensorType pixels, const std::vector<int>& kept, bool averages) {
  pixels.shape.back() = std::ssize(kept);
  if (kept.size() == 1 || averages) pixels.shape.pop_back();
  if (kept.size() > 1 && averages) pixels.dtype = DType::kFloat32;
  return pixels;
}

Tensor SelectSamples(const Tensor& pixels, const std::vector<int>& kept, bool averages) {
  const TensorType type = SelectedType(pixels.type(), kept, averages);
  const int64_t samples = pixels.shape().back();
  const int64_t count = pixels.elements() / samples;
  if (type.elements() == pixels.elements()) return *pixels.As(type);
  Tensor selected(type);
  if (kept.size() > 1 && averages) {
    const std::span<float> means = selected.mutable_values<float>();
    for (int64_t i = 0; i < count; ++i) {
      double sum = 0;
      for (const int sample : kept) sum += pixels.ComplexAt(i * samples + sample).real();
      means[i] = static_cast<float>(sum / static_cast<double>(kept.size()));
    }
    return selected;
  }
  std::byte* to = selected.mutable_bytes().data();
  const int64_t width = SizeOf(type.dtype);
  for (int64_t i = 0; i < count; ++i) {
    for (const int sample : kept)
      to = std::copy_n(&pixels.bytes()[(i * samples + sample) * width], width, to);
  }
  return selected;
}

}  // namespace wavekiln

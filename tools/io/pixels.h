// What the readers of pictures share.

#ifndef WAVEKILN_TOOLS_IO_PIXELS_H_
#define WAVEKILN_TOOLS_IO_PIXELS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// Refuses more than 2^30 samples, before memory is taken for them.
absl::Status CheckPictureSize(const Shape& shape);

// `pixels` has a last axis of samples, of which some are `kept`. If that is one, the axis is lost.
// If they are several, `averages` makes them their float32 mean.
TensorType SelectedType(TensorType pixels, const std::vector<int>& kept, bool averages);
Tensor SelectSamples(const Tensor& pixels, const std::vector<int>& kept, bool averages);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_PIXELS_H_

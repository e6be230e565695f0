// What the readers of pictures share.

#ifndef WAVEKILN_TOOLS_IO_PIXELS_H_
#define WAVEKILN_TOOLS_IO_PIXELS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// Refuses more than 2^30 samples, before memory is taken for them.
absl::Status CheckPictureSize(const Shape& shape);

// `pixels` has a last axis of samples: 1 or 3 `colours`, then perhaps others such as alpha. Grey
// loses that axis, and keeps its values. Colour keeps three, or with `mono` becomes their float32
// mean.
Tensor SelectColours(const Tensor& pixels, int colours, bool mono);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_PIXELS_H_

// Filters over any axes, with the meanings of scipy.ndimage. A list has one entry for
// all axes, or one for each.

#ifndef WAVEKILN_OPS_IMAGE_H_
#define WAVEKILN_OPS_IMAGE_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct NeighbourOptions {
  std::vector<int64_t> axes = {};  // All, if empty.
  std::string mode = "reflect";    // Or "mirror", "nearest", "wrap" or "constant".
  double cval = 0;
  std::vector<int64_t> origin = {0};  // Moves the window toward the start. Not for GaussianFilter.
};

// Integers give float64.
Operand GaussianFilter(const Arg& x, const std::vector<double>& sigma,
                       const NeighbourOptions& options = {},
                       const std::vector<int64_t>& order = {0}, double truncate = 4);
Operand UniformFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options = {});

// These take real numbers, and give NaN for a window that holds one.
Operand MaximumFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options = {});
Operand MinimumFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options = {});
// A footprint has a flag for each element of the window, in their flat order.
Operand MedianFilter(const Arg& x, const std::vector<int64_t>& size,
                     const NeighbourOptions& options = {},
                     const std::vector<int64_t>& footprint = {});
Operand RankFilter(const Arg& x, int64_t rank, const std::vector<int64_t>& size,
                   const NeighbourOptions& options = {},
                   const std::vector<int64_t>& footprint = {});
// As scipy.signal.medfilt: with zeros past the ends.
Operand Medfilt(const Arg& x, const std::vector<int64_t>& kernel_size = {3},
                const std::vector<int64_t>& axes = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_IMAGE_H_

// Sliding windows along one axis.

#ifndef WAVEKILN_OPS_SMOOTHING_H_
#define WAVEKILN_OPS_SMOOTHING_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// Of each `size` neighbours, so the axis gets shorter by size - 1. A large sample, or a NaN,
// affects only the windows that hold it.
Operand MovingMean(const Arg& x, int64_t size, int64_t axis = -1);
Operand MovingMax(const Arg& x, int64_t size, int64_t axis = -1);
Operand MovingMin(const Arg& x, int64_t size, int64_t axis = -1);

// As scipy.signal.savgol_filter.
struct SavgolOptions {
  int64_t deriv = 0;
  double delta = 1;
  int64_t axis = -1;
  std::string mode = "interp";  // Or "mirror", "constant", "nearest" or "wrap".
  double cval = 0;
};
Operand SavgolFilter(const Arg& x, int64_t window_length, int64_t polyorder,
                     const SavgolOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SMOOTHING_H_

// Fourier transforms between a grid of modes and any points, with FINUFFT's meanings.

#ifndef WAVEKILN_OPS_NUFFT_H_
#define WAVEKILN_OPS_NUFFT_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// `points` is [count], or [d, count] for 1 to 3 axes, in radians. The modes of an axis of n run
// from
// -(n / 2) up. Other axes of the data are a batch.
struct NufftOptions {
  double eps = 1e-6;                  // About the relative error.
  std::optional<int64_t> isign = {};  // Of the exponent. If absent, 1 for type 1 and -1 for type 2.
};

// From values at the points, [..., count], to modes.
Operand Nufft1(const Arg& points, const Arg& values, const Shape& n_modes,
               const NufftOptions& options = {});
// From modes to values at the points.
Operand Nufft2(const Arg& points, const Arg& modes, const NufftOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_NUFFT_H_

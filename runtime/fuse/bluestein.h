// A transform of any length along one axis, as a convolution with a chirp.

#ifndef WAVEKILN_RUNTIME_FUSE_BLUESTEIN_H_
#define WAVEKILN_RUNTIME_FUSE_BLUESTEIN_H_

#include "wavekiln/runtime/fuse/fft_rewrites.h"

namespace wavekiln {

// What each back end does in its own way.
struct BluesteinParts {
  FftRouter route;
  // Multiplies each row of x by a complex table of one row.
  absl::FunctionRef<Value(const Value& x, const Tensor& table)> times;
  // The scaled transform of a complex128 vector, as such a table.
  absl::FunctionRef<Tensor(const Tensor& signal, double scale, DType dtype)> spectrum;
};

// That of the convolution. For a real row it is shorter by the bins that the row lacks.
int64_t BluesteinLength(const FftJob& job);

Value Bluestein(const Value& x, const FftJob& job, const BluesteinParts& parts);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_BLUESTEIN_H_

// The size of a signal, and how two signals compare. Each op reduces the last axis; the other axes
// are a batch, and they broadcast. Differences of integers are exact, whatever their type.
#ifndef WAVEKILN_OPS_METRICS_H_
#define WAVEKILN_OPS_METRICS_H_

#include <optional>
#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// The mean or the greatest of |a - b|, as float64. The relative ones divide each term by
// max(|a|, |b|), and take 0 / 0 as 0. Metrics of one pair share a pass over it.
Operand AverageError(const Arg& a, const Arg& b);
Operand MaximumError(const Arg& a, const Arg& b);
Operand AverageRelativeError(const Arg& a, const Arg& b);
Operand MaximumRelativeError(const Arg& a, const Arg& b);

struct NormOptions {
  std::string kind = "l2";  // Or "inf", "l1" or "l2_squared".
  // The real type to add in. By default floats keep their precision, real integers of up to 16
  // bits give an exact int64 unless the kind is "l2", and all else gives float64.
  std::optional<DType> dtype = {};
};
Operand Norm(const Arg& x, const NormOptions& options = {});
// The norm of a - b.
Operand NormDiff(const Arg& a, const Arg& b, const NormOptions& options = {});

// The sum of a * b, with no conjugate. Integers give 64 bits: exact if the sum fits, and wrapped if
// not. DotProdSfs saturates instead.
Operand DotProd(const Arg& a, const Arg& b, std::optional<DType> dtype = std::nullopt);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_METRICS_H_

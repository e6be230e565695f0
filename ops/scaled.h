// Integer arithmetic as in NPP's _Sfs functions: the exact result is multiplied by 2^-scale_factor,
// rounded, and then saturated. Operands are real or complex integers, and they broadcast.
#ifndef WAVEKILN_OPS_SCALED_H_
#define WAVEKILN_OPS_SCALED_H_

#include <optional>
#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct ScaleOptions {
  int64_t scale_factor = 0;  // From -126 to 126.
  // To the nearest, with ties to "even" or "away" from zero; or toward "zero".
  std::string rounding = "even";
  // The result's type, if not the one that the operands promote to.
  std::optional<DType> dtype = {};
};

Operand AddSfs(const Arg& a, const Arg& b, const ScaleOptions& options = {});
// a - b and a / b. NPP's Sub and Div take their operands the other way round.
Operand SubSfs(const Arg& a, const Arg& b, const ScaleOptions& options = {});
Operand MulSfs(const Arg& a, const Arg& b, const ScaleOptions& options = {});
// Division by zero saturates with the sign of `a`, part by part, and 0 / 0 is 0.
Operand DivSfs(const Arg& a, const Arg& b, const ScaleOptions& options = {});
// total + a * b, and (x - offset) / divisor.
Operand AddProductSfs(const Arg& total, const Arg& a, const Arg& b,
                      const ScaleOptions& options = {});
Operand NormalizeSfs(const Arg& x, const Arg& offset, const Arg& divisor,
                     const ScaleOptions& options = {});
Operand SquareSfs(const Arg& x, const ScaleOptions& options = {});
// The root of a negative real number is 0.
Operand SqrtSfs(const Arg& x, const ScaleOptions& options = {});
// Over the last axis: the sum of a * b, with no conjugate.
Operand DotProdSfs(const Arg& a, const Arg& b, const ScaleOptions& options = {});

// For real integers.
Operand AbsSfs(const Arg& x, const ScaleOptions& options = {});
// These are computed in float64. The logarithm of a number that is not positive is the lowest
// value.
Operand CbrtSfs(const Arg& x, const ScaleOptions& options = {});
Operand ExpSfs(const Arg& x, const ScaleOptions& options = {});
Operand LogSfs(const Arg& x, const ScaleOptions& options = {});
Operand TenLog10Sfs(const Arg& x, const ScaleOptions& options = {});

// From and to any type. A floating result is scaled, but neither rounded to a whole number nor
// saturated. NaN becomes the integer 0.
Operand Convert(const Arg& x, const ScaleOptions& options);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SCALED_H_

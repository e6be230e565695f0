// Arithmetic on Terms of every dtype, with NumPy's meaning. Complex numbers and booleans are
// written here in real opcodes, once, for the host and the device alike.
#ifndef WAVEKILN_GRAPH_TERM_MATH_H_
#define WAVEKILN_GRAPH_TERM_MATH_H_

#include "wavekiln/graph/expr.h"

namespace wavekiln::term {

// To the nearest, with ties to even or away from zero; or toward zero.
enum class Rounding { kEven, kAway, kZero };

// `value` in the dtype of `like`.
Term Number(double value, const Term& like);

// Drops an imaginary part, except on the way to bool.
Term Cast(const Term& x, DType to);
Term Select(const Term& condition, const Term& if_true, const Term& if_false);

// `value`, with the derivative of `model`. That is for a formula whose own is wrong at some points,
// as where it chooses an exact result or counts in integers.
Term StandIn(const Term& value, const Term& model);

Term Complex(const Term& re, const Term& im);
Term Real(const Term& x);
Term Imag(const Term& x);
Term Conj(const Term& x);

// Operands have one dtype, except that a complex number may be multiplied or divided by its part.
Term Add(const Term& a, const Term& b);
Term Sub(const Term& a, const Term& b);
Term Mul(const Term& a, const Term& b);
Term Neg(const Term& x);
Term Abs2(const Term& x);
Term Abs(const Term& x);  // Not for complex integers; nor is Pow.
Term Pow(const Term& base, const Term& exponent);

// Complex numbers are ordered by their real parts first. NaN spreads through Min and Max.
Term Less(const Term& a, const Term& b);
Term AtMost(const Term& a, const Term& b);
Term Equal(const Term& a, const Term& b);
Term IsZero(const Term& x);
Term IsNan(const Term& x);
Term Min(const Term& a, const Term& b);
Term Max(const Term& a, const Term& b);

// For booleans.
Term And(const Term& a, const Term& b);
Term Or(const Term& a, const Term& b);
Term Not(const Term& x);

// For real integers and booleans. A shift's count is from 0 to one less than the type's width.
Term BitAnd(const Term& a, const Term& b);
Term BitOr(const Term& a, const Term& b);
Term BitXor(const Term& a, const Term& b);
Term ShiftLeft(const Term& x, const Term& count);
Term ShiftRight(const Term& x, const Term& count);
Term ShiftLeft(const Term& x, int count);
Term ShiftRight(const Term& x, int count);
// |a - b| for real integers, in the unsigned type that holds it.
Term Distance(const Term& a, const Term& b);
// The upper half of the full product, for uint32 and uint64.
Term MulHigh(const Term& a, const Term& b);

// For real floating types.
Term Round(const Term& x, Rounding rounding);
Term Atan(const Term& x);
Term Cbrt(const Term& x);
Term CopySign(const Term& size, const Term& sign);
Term Sinh(const Term& x);
Term Cosh(const Term& x);

// For floating types. Div also takes unsigned integers, if the divisor is not 0.
Term Div(const Term& a, const Term& b);
Term Angle(const Term& x);
Term Sqrt(const Term& x);
Term Exp(const Term& x);
Term Log(const Term& x);
Term Sin(const Term& x);
Term Cos(const Term& x);

}  // namespace wavekiln::term

#endif  // WAVEKILN_GRAPH_TERM_MATH_H_

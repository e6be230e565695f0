// Arithmetic on Terms of every dtype, with NumPy's meaning. Complex numbers and booleans are
// written here in real opcodes, once, for the host and the device alike.
#ifndef WAVEKILN_GRAPH_TERM_MATH_H_
#define WAVEKILN_GRAPH_TERM_MATH_H_

#include "wavekiln/graph/expr.h"

namespace wavekiln::term {

// `value` in the dtype of `like`.
Term Number(double value, const Term& like);

// Drops an imaginary part, except on the way to bool.
Term Cast(const Term& x, DType to);
Term Select(const Term& condition, const Term& if_true, const Term& if_false);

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
Term Equal(const Term& a, const Term& b);
Term IsNan(const Term& x);
Term Min(const Term& a, const Term& b);
Term Max(const Term& a, const Term& b);

// For booleans.
Term And(const Term& a, const Term& b);
Term Or(const Term& a, const Term& b);
Term Not(const Term& x);

// For floating types.
Term Div(const Term& a, const Term& b);
Term Angle(const Term& x);
Term Sqrt(const Term& x);
Term Exp(const Term& x);
Term Log(const Term& x);
Term Sin(const Term& x);
Term Cos(const Term& x);

}  // namespace wavekiln::term

#endif  // WAVEKILN_GRAPH_TERM_MATH_H_

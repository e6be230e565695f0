// Ops that work element by element. Operands broadcast and promote as in NumPy 2, and a plain
// number takes the other operand's type.
#ifndef WAVEKILN_OPS_ARITHMETIC_H_
#define WAVEKILN_OPS_ARITHMETIC_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

Operand Add(const Arg& a, const Arg& b);
Operand Sub(const Arg& a, const Arg& b);
Operand Mul(const Arg& a, const Arg& b);
// Integers give float64.
Operand Div(const Arg& a, const Arg& b);
Operand Pow(const Arg& base, const Arg& exponent);
Operand Minimum(const Arg& a, const Arg& b);
Operand Maximum(const Arg& a, const Arg& b);

Operand Less(const Arg& a, const Arg& b);
Operand Greater(const Arg& a, const Arg& b);
Operand Equal(const Arg& a, const Arg& b);
Operand NotEqual(const Arg& a, const Arg& b);
Operand LessEqual(const Arg& a, const Arg& b);
Operand GreaterEqual(const Arg& a, const Arg& b);
Operand Where(const Arg& condition, const Arg& if_true, const Arg& if_false);

Operand Neg(const Arg& x);
Operand Abs(const Arg& x);
// The square of Abs, with no square root taken.
Operand Abs2(const Arg& x);
Operand Angle(const Arg& x);
Operand Conj(const Arg& x);
Operand Real(const Arg& x);
Operand Imag(const Arg& x);
Operand Complex(const Arg& re, const Arg& im);

Operand Sqrt(const Arg& x);
Operand Exp(const Arg& x);
Operand Log(const Arg& x);
Operand Log10(const Arg& x);
Operand Sin(const Arg& x);
Operand Cos(const Arg& x);
Operand Square(const Arg& x);
Operand Cbrt(const Arg& x);
Operand Atan(const Arg& x);

// total + a * b, and (x - offset) / divisor.
Operand AddProduct(const Arg& total, const Arg& a, const Arg& b);
Operand Normalize(const Arg& x, const Arg& offset, const Arg& divisor);

// log(1 + (x / scale)^2) / 2, and its first and second derivatives in x.
Operand Cauchy(const Arg& x, const Arg& scale);
Operand CauchyD(const Arg& x, const Arg& scale);
Operand CauchyD2(const Arg& x, const Arg& scale);

// x itself; but the run fails with the message unless all of the condition holds.
Operand Require(const Arg& x, const Arg& condition, const std::string& message);

// Never scales. Floats become integers by truncation, and saturate.
Operand Cast(const Arg& x, DType dtype);

inline Operand operator+(const Arg& a, const Arg& b) { return Add(a, b); }
inline Operand operator-(const Arg& a, const Arg& b) { return Sub(a, b); }
inline Operand operator*(const Arg& a, const Arg& b) { return Mul(a, b); }
inline Operand operator/(const Arg& a, const Arg& b) { return Div(a, b); }
inline Operand operator<(const Arg& a, const Arg& b) { return Less(a, b); }
inline Operand operator>(const Arg& a, const Arg& b) { return Greater(a, b); }
inline Operand operator<=(const Arg& a, const Arg& b) { return LessEqual(a, b); }
inline Operand operator>=(const Arg& a, const Arg& b) { return GreaterEqual(a, b); }
inline Operand operator-(const Arg& x) { return Neg(x); }

inline Operand& operator+=(Operand& a, const Arg& b) { return a = a + b; }
inline Operand& operator-=(Operand& a, const Arg& b) { return a = a - b; }
inline Operand& operator*=(Operand& a, const Arg& b) { return a = a * b; }
inline Operand& operator/=(Operand& a, const Arg& b) { return a = a / b; }

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ARITHMETIC_H_

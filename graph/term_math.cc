#include "wavekiln/graph/term_math.h"

#include <cmath>
#include <optional>

namespace wavekiln::term {
namespace {

using enum Opcode;

bool IsComplex(const Term& x) { return wavekiln::IsComplex(x.dtype()); }

Term Op(Opcode opcode, Terms operands) {
  const bool is_test = opcode == kLess || opcode == kEqual || opcode == kIsNan;
  const DType dtype = is_test ? DType::kBool : operands[0].dtype();
  // No opcode does arithmetic on booleans.
  if (operands[0].dtype() == DType::kBool) {
    for (Term& operand : operands) operand = Cast(operand, DType::kInt32);
    return Cast(Op(opcode, std::move(operands)), dtype);
  }
  return Term::Apply(opcode, dtype, std::move(operands));
}

Term EachPart(Opcode opcode, const Term& a, const Term& b) {
  if (!IsComplex(a)) return Op(opcode, {a, b});
  return Complex(Op(opcode, {Real(a), Real(b)}), Op(opcode, {Imag(a), Imag(b)}));
}

// Vulkan leaves a conversion undefined if the value does not fit.
Term SaturatingCast(const Term& x, DType to) {
  const Term lowest = Term::Literal(Lowest(to), to);
  const Term highest = Term::Literal(Highest(to), to);
  const Term inside = Select(Less(Cast(lowest, x.dtype()), x), Term::Apply(kCast, to, {x}), lowest);
  return Select(IsNan(x), Number(0, lowest),
                Select(Less(x, Cast(highest, x.dtype())), inside, highest));
}

// By way of float32, which must not turn a float64 that is near a tie into one.
Term CastToHalf(const Term& x, DType to) {
  const auto rounded = [&](const Term& y) { return Term::Apply(kCast, to, {y}); };
  if (x.literal() != nullptr) return rounded(x);
  const Term single = Cast(x, DType::kFloat32);
  if (x.dtype() != DType::kFloat64) return rounded(single);
  const Term back = Cast(single, DType::kFloat64);
  const Term bits = Term::Apply(kBitcast, DType::kUint32, {single});
  // Of the two floats around it, the odd one is never a tie.
  const Term odd = BitOr(Sub(bits, Cast(Less(Abs(x), Abs(back)), bits.dtype())),
                         Cast(Not(Equal(x, back)), bits.dtype()));
  return rounded(StandIn(Term::Apply(kBitcast, DType::kFloat32, {odd}), single));
}

// Small whole exponents multiply, which is faster than the general form and exact more often.
std::optional<Term> PowerByLiteral(const Term& base, const Term& exponent) {
  if (exponent.literal() == nullptr) return std::nullopt;
  const std::complex<double> n =
      Convert(*exponent.literal(), exponent.dtype(), DType::kComplex128).complex();
  const bool floating = IsFloating(base.dtype());
  if (n == 0.0) return Number(1, base);
  if (n == 0.5) return Sqrt(base);
  if (n == -1.0 && floating) return Div(Number(1, base), base);
  for (int count = 1; count <= 8; ++count) {
    if (n != static_cast<double>(count)) continue;
    Term power = base;
    while (--count > 0) power = Mul(power, base);
    return power;
  }
  return std::nullopt;
}

}  // namespace

Term Number(double value, const Term& like) {
  const DType dtype = like.dtype();
  const Scalar exact = Scalar::Float(value);
  return Term::Literal(IsFloating(dtype) ? exact : Convert(exact, DType::kFloat64, dtype), dtype);
}

Term Cast(const Term& x, DType to) {
  if (x.dtype() == to) return x;
  if (IsHalf(x.dtype())) return Cast(Term::Apply(kCast, DType::kFloat32, {x}), to);
  if (to == DType::kBool) return Not(IsZero(x));
  if (wavekiln::IsComplex(to)) return Complex(Cast(Real(x), PartOf(to)), Cast(Imag(x), PartOf(to)));
  if (IsComplex(x)) return Cast(Real(x), to);
  if (IsHalf(to)) return CastToHalf(x, to);
  if (IsFloating(x.dtype()) && !IsFloating(to)) return SaturatingCast(x, to);
  return Term::Apply(kCast, to, {x});
}

Term Select(const Term& condition, const Term& if_true, const Term& if_false) {
  return Term::Apply(kSelect, if_true.dtype(), {condition, if_true, if_false});
}

Term StandIn(const Term& value, const Term& model) {
  return Term::Apply(kStandIn, value.dtype(), {value, model});
}

Term Complex(const Term& re, const Term& im) {
  return Term::Apply(kComplex, *ComplexOf(re.dtype()), {re, im});
}

Term Real(const Term& x) { return IsComplex(x) ? Term::Apply(kReal, PartOf(x.dtype()), {x}) : x; }

Term Imag(const Term& x) {
  return IsComplex(x) ? Term::Apply(kImag, PartOf(x.dtype()), {x}) : Number(0, x);
}

Term Conj(const Term& x) { return IsComplex(x) ? Complex(Real(x), Neg(Imag(x))) : x; }

Term Add(const Term& a, const Term& b) { return EachPart(kAdd, a, b); }
Term Sub(const Term& a, const Term& b) { return EachPart(kSub, a, b); }

Term Mul(const Term& a, const Term& b) {
  if (!IsComplex(a)) return IsComplex(b) ? Mul(b, a) : Op(kMul, {a, b});
  if (!IsComplex(b)) return Complex(Mul(Real(a), b), Mul(Imag(a), b));
  return Complex(Sub(Mul(Real(a), Real(b)), Mul(Imag(a), Imag(b))),
                 Add(Mul(Real(a), Imag(b)), Mul(Imag(a), Real(b))));
}

Term Neg(const Term& x) {
  return IsComplex(x) ? Complex(Neg(Real(x)), Neg(Imag(x))) : Op(kNeg, {x});
}

Term Abs2(const Term& x) { return IsComplex(x) ? Add(Abs2(Real(x)), Abs2(Imag(x))) : Mul(x, x); }

Term Abs(const Term& x) {
  if (IsComplex(x)) return Op(kHypot, {Real(x), Imag(x)});
  return IsSigned(x.dtype()) || IsFloating(x.dtype()) ? Op(kAbs, {x}) : x;
}

Term Pow(const Term& base, const Term& exponent) {
  if (const std::optional<Term> power = PowerByLiteral(base, exponent)) return *power;
  if (!IsComplex(base)) return Op(kPow, {base, exponent});
  return Select(IsZero(exponent), Number(1, base),
                Select(IsZero(base), base, Exp(Mul(exponent, Log(base)))));
}

Term Less(const Term& a, const Term& b) {
  if (!IsComplex(a)) return Op(kLess, {a, b});
  return Or(Less(Real(a), Real(b)), And(Equal(Real(a), Real(b)), Less(Imag(a), Imag(b))));
}

Term Equal(const Term& a, const Term& b) {
  if (!IsComplex(a)) return Op(kEqual, {a, b});
  return And(Equal(Real(a), Real(b)), Equal(Imag(a), Imag(b)));
}

Term AtMost(const Term& a, const Term& b) { return Or(Less(a, b), Equal(a, b)); }

Term IsZero(const Term& x) { return Equal(x, Number(0, x)); }

Term IsNan(const Term& x) {
  if (!IsFloating(x.dtype())) return Term::Literal({}, DType::kBool);
  return IsComplex(x) ? Or(IsNan(Real(x)), IsNan(Imag(x))) : Op(kIsNan, {x});
}

Term Min(const Term& a, const Term& b) {
  if (!IsComplex(a)) return Op(kMin, {a, b});
  return Select(Or(IsNan(a), And(Less(a, b), Not(IsNan(b)))), a, b);
}

Term Max(const Term& a, const Term& b) {
  if (!IsComplex(a)) return Op(kMax, {a, b});
  return Select(Or(IsNan(a), And(Less(b, a), Not(IsNan(b)))), a, b);
}

Term And(const Term& a, const Term& b) { return Term::Apply(kAnd, DType::kBool, {a, b}); }
Term Or(const Term& a, const Term& b) { return Term::Apply(kOr, DType::kBool, {a, b}); }
Term Not(const Term& x) { return Term::Apply(kNot, DType::kBool, {x}); }

Term BitAnd(const Term& a, const Term& b) { return Op(kBitAnd, {a, b}); }
Term BitOr(const Term& a, const Term& b) { return Op(kBitOr, {a, b}); }
Term BitXor(const Term& a, const Term& b) { return Op(kBitXor, {a, b}); }
Term ShiftLeft(const Term& x, const Term& count) { return Op(kShiftLeft, {x, count}); }
Term ShiftRight(const Term& x, const Term& count) { return Op(kShiftRight, {x, count}); }
Term ShiftLeft(const Term& x, int count) { return ShiftLeft(x, Number(count, x)); }
Term ShiftRight(const Term& x, int count) { return ShiftRight(x, Number(count, x)); }

Term Distance(const Term& a, const Term& b) {
  return Cast(Sub(Max(a, b), Min(a, b)), UnsignedOf(a.dtype()));
}

Term MulHigh(const Term& a, const Term& b) {
  if (a.dtype() == DType::kUint32) return Op(kMulHigh, {a, b});
  const auto high = [](const Term& x) { return ShiftRight(x, 32); };
  const auto low = [](const Term& x) { return BitAnd(x, Number(0xffffffff, x)); };
  const Term first = Add(Mul(high(a), low(b)), high(Mul(low(a), low(b))));
  const Term second = Add(Mul(low(a), high(b)), low(first));
  return Add(Mul(high(a), high(b)), Add(high(first), high(second)));
}

Term Round(const Term& x, Rounding rounding) {
  if (rounding == Rounding::kEven) return Op(kRoundEven, {x});
  Term whole = Op(kTrunc, {x});
  if (rounding == Rounding::kZero) return whole;
  return Select(Less(Abs(Sub(x, whole)), Number(0.5, x)), whole,
                Add(whole, Op(kCopySign, {Number(1, x), x})));
}

Term Atan(const Term& x) { return Op(kAtan2, {x, Number(1, x)}); }

Term CopySign(const Term& size, const Term& sign) { return Op(kCopySign, {size, sign}); }

// The difference of exponentials cancels near 0, where the series is short.
Term Sinh(const Term& x) {
  Term series = Number(1, x);
  for (int n = x.dtype() == DType::kFloat32 ? 8 : 16; n > 0; n -= 2) {
    series = Add(Number(1, x), Mul(series, Mul(Mul(x, x), Number(1.0 / (n * (n + 1)), x))));
  }
  return Select(Less(Abs(x), Number(0.75, x)), Mul(x, series),
                Mul(Sub(Exp(x), Exp(Neg(x))), Number(0.5, x)));
}

Term Cosh(const Term& x) { return Mul(Add(Exp(x), Exp(Neg(x))), Number(0.5, x)); }

Term Cbrt(const Term& x) {
  const Term third = Number(1.0 / 3, x);
  const Term rough = Op(kCopySign, {Exp(Mul(Log(Abs(x)), third)), x});
  // One step of Newton's method removes the error that the logarithm's size brings.
  const Term root = Sub(rough, Mul(Sub(rough, Div(x, Mul(rough, rough))), third));
  return Select(Or(IsZero(x), Equal(Abs(x), Number(INFINITY, x))), x, root);
}

Term Div(const Term& a, const Term& b) {
  if (!IsComplex(b)) {
    return IsComplex(a) ? Complex(Div(Real(a), b), Div(Imag(a), b)) : Op(kDiv, {a, b});
  }
  // Scaling the divisor keeps its square from overflowing.
  const Term scale = Max(Abs(Real(b)), Abs(Imag(b)));
  const Term unit = Div(b, scale);
  return Div(Select(IsZero(scale), a, Div(Mul(a, Conj(unit)), Abs2(unit))), scale);
}

Term Angle(const Term& x) { return Op(kAtan2, {Imag(x), Real(x)}); }

Term Sqrt(const Term& x) {
  if (!IsComplex(x)) return Op(kSqrt, {x});
  const Term re = Real(x);
  const Term half = Number(0.5, re);
  const Term large = Sqrt(Add(Mul(Abs(x), half), Mul(Abs(re), half)));
  const Term small = Select(IsZero(large), large, Div(Mul(Abs(Imag(x)), half), large));
  const Term left = Less(re, Number(0, re));
  const Term root =
      Complex(Select(left, small, large), Op(kCopySign, {Select(left, large, small), Imag(x)}));
  return StandIn(root, Mul(Add(root, Div(x, root)), half));
}

Term Exp(const Term& x) {
  if (!IsComplex(x)) return Op(kExp, {x});
  const Term size = Exp(Real(x));
  const Term im = Mul(size, Sin(Imag(x)));
  return Complex(Mul(size, Cos(Imag(x))), StandIn(Select(IsZero(Imag(x)), Imag(x), im), im));
}

Term Log(const Term& x) { return IsComplex(x) ? Complex(Log(Abs(x)), Angle(x)) : Op(kLog, {x}); }

Term Sin(const Term& x) {
  if (!IsComplex(x)) return Op(kSin, {x});
  return Complex(Mul(Sin(Real(x)), Cosh(Imag(x))), Mul(Cos(Real(x)), Sinh(Imag(x))));
}

Term Cos(const Term& x) {
  if (!IsComplex(x)) return Op(kCos, {x});
  return Complex(Mul(Cos(Real(x)), Cosh(Imag(x))), Neg(Mul(Sin(Real(x)), Sinh(Imag(x)))));
}

}  // namespace wavekiln::term

#include "wavekiln/ops/special.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/algebra.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

bool IsSingle(const Term& x) { return PartOf(x.dtype()) == DType::kFloat32; }

Term Expm1Of(const Term& x) {
  std::vector<double> series = {1};
  for (int n = 2; n <= (IsSingle(x) ? 9 : 16); ++n) series.push_back(series.back() / n);
  return Choose(term::Abs2(x) < 0.25, x * Polynomial(series, x), term::Exp(x) - 1);
}

// The second factor makes up for the rounding of 1 + x.
Term Log1pOf(const Term& x) {
  const Term sum = x + 1;
  if (IsComplex(x.dtype())) {
    const Term near =
        term::Complex(Log1pOf(term::Real(x) * 2 + term::Abs2(x)) * 0.5, term::Angle(sum));
    return Choose(term::Abs2(x) < 0.25, near, term::Log(sum));
  }
  const Term plain = term::Log(sum);
  return term::StandIn(
      Choose(Equals(sum, 1), x, Choose(term::Abs2(x) < 1, plain * (x / (sum - 1)), plain)), plain);
}

// A power of two gives a whole number.
Term Log2Of(const Term& x) {
  const Term power = term::Log(x) * std::numbers::log2e;
  if (IsComplex(x.dtype())) return power;
  const Term whole = term::Round(power, term::Rounding::kEven);
  const Term slack = term::Abs(whole) * (IsSingle(x) ? 0x1p-23 : 0x1p-52);
  return term::StandIn(Choose(term::Abs(power - whole) <= slack, whole, power), power);
}

Term TanhOf(const Term& x) {
  const Term sign = term::CopySign(Like(1, x), term::Real(x));
  const Term fall = Expm1Of(x * (sign * -2));
  return fall / (fall + 2) * -sign;
}

Term TimesI(const Term& z) { return term::Complex(-term::Imag(z), term::Real(z)); }
Term SinhOf(const Term& x) {
  return IsComplex(x.dtype()) ? -TimesI(term::Sin(TimesI(x))) : term::Sinh(x);
}
Term CoshOf(const Term& x) { return IsComplex(x.dtype()) ? term::Cos(TimesI(x)) : term::Cosh(x); }

// Near 0 it is a series. From 1 to 6, erfc(x) exp(x^2) is interpolated at Chebyshev's nodes in 1 /
// (x + 2).
Term ErfOf(const Term& x) {
  std::vector<double> series = {2 * std::numbers::inv_sqrtpi};
  for (int n = 1; n < (IsSingle(x) ? 11 : 19); ++n)
    series.push_back(-series.back() * (2 * n - 1) / (n * (2 * n + 1)));
  const Term size = Least(term::Abs(x), 6);
  const Term t = (48 / (size + 2) - 11) / 5;
  const int nodes = IsSingle(x) ? 8 : 18;
  Term next = Like(0, x);
  Term sum = next;
  for (int k = nodes - 1; k >= 0; --k) {
    double weight = 0;
    for (int j = 0; j < nodes; ++j) {
      const double angle = std::numbers::pi * (j + 0.5) / nodes;
      const double at = 48 / (5 * std::cos(angle) + 11) - 2;
      weight += std::erfc(at) * std::exp(at * at) * std::cos(k * angle) / nodes;
    }
    const double twice = k > 0 ? 2 : 1;
    next = std::exchange(sum, t * sum * twice - next + weight * twice);
  }
  return Choose(size < 1, x * Polynomial(series, x * x),
                term::CopySign(1 - term::Exp(-(size * size)) * sum, x));
}

Term SignOf(const Term& x) {
  if (IsComplex(x.dtype())) return Choose(term::IsZero(x), x, x / term::Abs(x));
  return Choose(term::IsNan(x), x, term::Cast(0 < x, x.dtype()) - term::Cast(x < 0, x.dtype()));
}

enum class Domain { kAll, kFloating, kReal };

OpDef Special(const char* name, const char* doc, Domain domain, std::vector<std::string> inputs,
              std::function<Term(const Terms&)> function) {
  return {name, doc, std::move(inputs), {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            const DType given = call.CommonType();
            if (domain == Domain::kReal && IsComplex(given))
              return Invalid("the op takes real numbers, not ", Name(given));
            const DType dtype =
                domain == Domain::kAll && !IsComplex(given) ? given : Floating(given);
            return Elementwise(call, {dtype, dtype}, function);
          }};
}

OpDef Special(const char* name, const char* doc, Domain domain, Term (*function)(const Term&)) {
  return Special(name, doc, domain, {"x"}, [=](const Terms& t) { return function(t[0]); });
}

}  // namespace

std::vector<OpDef> SpecialOps() {
  using enum Domain;
  return {
      Special("tanh", "The hyperbolic tangent.", kFloating, TanhOf),
      Special("sinh", "The hyperbolic sine.", kFloating, SinhOf),
      Special("cosh", "The hyperbolic cosine.", kFloating, CoshOf),
      Special("sigmoid", "1 / (1 + exp(-x)), as scipy.special.expit.", kReal,
              [](const Term& x) { return 1 / (term::Exp(-x) + 1); }),
      Special("erf", "The error function of a real number.", kReal, ErfOf),
      Special("log1p", "log(1 + x), accurate near 0.", kFloating, Log1pOf),
      Special("expm1", "exp(x) - 1, accurate near 0.", kFloating, Expm1Of),
      Special("log2", "The logarithm to base 2.", kFloating, Log2Of),
      Special("sign", "x / |x|, or 0.", kAll, SignOf),
      Special("isnan", "Whether x, or a part of it, is NaN.", kAll, term::IsNan),
      Special("atan2", "The angle of the point (x, y), from -pi to pi.", kReal, {"y", "x"},
              [](const Terms& t) { return term::Angle(term::Complex(t[1], t[0])); }),
      Special("copysign", "The magnitude of a with the sign of b.", kReal, {"a", "b"},
              [](const Terms& t) { return term::CopySign(t[0], t[1]); }),
  };
}

Operand Tanh(const Arg& x) { return Build("tanh", {x}); }
Operand Sinh(const Arg& x) { return Build("sinh", {x}); }
Operand Cosh(const Arg& x) { return Build("cosh", {x}); }
Operand Sigmoid(const Arg& x) { return Build("sigmoid", {x}); }
Operand Erf(const Arg& x) { return Build("erf", {x}); }
Operand Log1p(const Arg& x) { return Build("log1p", {x}); }
Operand Expm1(const Arg& x) { return Build("expm1", {x}); }
Operand Log2(const Arg& x) { return Build("log2", {x}); }
Operand Sign(const Arg& x) { return Build("sign", {x}); }
Operand Isnan(const Arg& x) { return Build("isnan", {x}); }
Operand Atan2(const Arg& y, const Arg& x) { return Build("atan2", {y, x}); }
Operand Copysign(const Arg& size, const Arg& sign) { return Build("copysign", {size, sign}); }

}  // namespace wavekiln

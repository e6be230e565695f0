#include "wavekiln/ops/arithmetic.h"

#include <numbers>

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// From the type that the operands promote to, the one that the op computes in.
using TypeRule = absl::StatusOr<DType> (*)(DType);
using UnaryFunction = Term (*)(const Term&);
using BinaryFunction = Term (*)(const Term&, const Term&);

absl::StatusOr<DType> Same(DType dtype) { return dtype; }
absl::StatusOr<DType> ToFloating(DType dtype) { return Floating(dtype); }

absl::StatusOr<DType> NotBool(DType dtype) {
  if (dtype == DType::kBool)
    return Invalid("the op does not take bool; cast it to an integer first");
  return dtype;
}

absl::StatusOr<DType> Quotient(DType dtype) {
  return IsFloating(dtype) ? dtype : Promote(dtype, DType::kFloat64);
}

absl::StatusOr<DType> FloatingIfComplex(DType dtype) {
  return IsComplex(dtype) ? Floating(dtype) : dtype;
}

absl::StatusOr<DType> Power(DType dtype) {
  return dtype == DType::kBool ? DType::kInt8 : FloatingIfComplex(dtype);
}

absl::StatusOr<DType> RealPart(DType dtype) {
  if (IsComplex(dtype)) return Invalid("the parts must be real, but one is complex");
  return ComplexOf(dtype) ? dtype : Floating(dtype);
}

OpDef Unary(const char* name, const char* doc, UnaryFunction function, TypeRule rule = Same) {
  return {name, doc, {"x"}, {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const DType dtype, rule(call.CommonType()));
            return Elementwise(call, {dtype}, [&](const Terms& x) { return function(x[0]); });
          }};
}

OpDef Binary(const char* name, const char* doc, BinaryFunction function, TypeRule rule = Same) {
  return {name, doc, {"a", "b"}, {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const DType dtype, rule(call.CommonType()));
            std::vector<DType> dtypes = {dtype, dtype};
            // Scaling by a real number is half the work of a complex product.
            for (const int i : {0, 1}) {
              const bool scales = function == term::Mul || (function == term::Div && i == 1);
              if (scales && !IsComplex(call.input(i).dtype())) dtypes[i] = PartOf(dtype);
            }
            return Elementwise(call, dtypes, [&](const Terms& x) { return function(x[0], x[1]); });
          }};
}

absl::StatusOr<DType> RealFloating(DType dtype) {
  if (IsComplex(dtype)) return Invalid("the op takes real numbers, not ", Name(dtype));
  return Floating(dtype);
}

OpDef Ternary(const char* name, const char* doc, std::vector<std::string> inputs,
              Term (*function)(const Terms&), TypeRule rule) {
  return {name, doc, std::move(inputs), {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const DType dtype, rule(call.CommonType()));
            return Elementwise(call, {dtype, dtype, dtype}, function);
          }};
}

// Written with hypot, so that no square overflows.
Term CauchyLoss(const Term& x, const Term& c) {
  const Term square = term::Abs2(term::Div(x, c));
  // For small s, log(1 + s) = 2 atanh(z) with z = s / (2 + s), whose series loses no digits.
  const Term z = term::Div(square, term::Add(square, term::Number(2, x)));
  Term series = term::Number(0, x);
  for (int n = 19; n > 0; n -= 2) {
    series = term::Add(term::Number(1.0 / n, x), term::Mul(series, term::Abs2(z)));
  }
  return term::Select(term::Less(square, term::Number(0.25, x)), term::Mul(z, series),
                      term::Log(term::Abs(term::Complex(term::Div(x, c), term::Number(1, x)))));
}

// With w = 1 / (x - ic), the first derivative is the real part of w, and the second that of -w^2.
Term CauchyPole(const Term& x, const Term& c) {
  const Term z = term::Complex(x, term::Neg(c));
  return term::Div(term::Number(1, z), z);
}
Term CauchySlope(const Term& x, const Term& c) { return term::Real(CauchyPole(x, c)); }
Term CauchyCurvature(const Term& x, const Term& c) {
  return term::Neg(term::Real(term::Mul(CauchyPole(x, c), CauchyPole(x, c))));
}

// Integers compare exactly, even where no one type holds both.
absl::StatusOr<Value> ExpandComparison(const OpCall& call, BinaryFunction compare) {
  const DType common = call.CommonType();
  const DType a = call.input(0).dtype();
  const DType b = call.input(1).dtype();
  const bool fits = (!call.IsNumber(0) || call.NumberAs(0, common).ok()) &&
                    (!call.IsNumber(1) || call.NumberAs(1, common).ok());
  const DType dtype = fits ? common : Promote(a, b);
  if (!IsFloating(dtype) || IsFloating(a) || IsFloating(b) || IsComplex(dtype)) {
    return Elementwise(call, {dtype, dtype}, [&](const Terms& x) { return compare(x[0], x[1]); });
  }
  return Elementwise(call, {a, b}, [&](const Terms& x) {
    const auto is_natural = [](const Term& n) {
      return term::Not(term::Less(n, term::Number(0, n)));
    };
    const auto bits = [](const Term& n) { return term::Cast(n, DType::kUint64); };
    return term::Select(term::And(is_natural(x[0]), is_natural(x[1])),
                        compare(bits(x[0]), bits(x[1])),
                        compare(is_natural(x[0]), is_natural(x[1])));
  });
}

OpDef Comparison(const char* name, const char* doc, BinaryFunction compare) {
  return {name, doc, {"a", "b"}, {}, [=](const OpCall& call) {
            return ExpandComparison(call, compare);
          }};
}

absl::StatusOr<Value> ExpandWhere(const OpCall& call) {
  const DType dtype = call.CommonType(1);
  return Elementwise(call, {DType::kBool, dtype, dtype},
                     [](const Terms& x) { return term::Select(x[0], x[1], x[2]); });
}

absl::StatusOr<Value> ExpandRequire(const OpCall& call) {
  call.builder().Require(CastTo(call.input(1), DType::kBool), call.Text("message"));
  return call.input();
}

absl::StatusOr<Value> ExpandCast(const OpCall& call) {
  return CastTo(call.input(), call.Type("dtype"));
}

Term CommonLog(const Term& x) {
  return term::Mul(term::Log(x), term::Number(std::numbers::log10e, term::Real(x)));
}

}  // namespace

absl::StatusOr<Values> BroadcastInputs(const OpCall& call, const std::vector<DType>& dtypes) {
  Shape shape;
  for (int i = 0; i < call.input_count(); ++i) {
    WK_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, call.input(i).shape()));
  }
  Values operands;
  for (int i = 0; i < call.input_count(); ++i) {
    WK_ASSIGN_OR_RETURN(const Value x,
                        call.IsNumber(i) ? call.NumberAs(i, dtypes[i]) : call.input(i));
    operands.push_back(Broadcast(x, shape));
  }
  return operands;
}

absl::StatusOr<Value> Elementwise(const OpCall& call, const std::vector<DType>& dtypes,
                                  absl::FunctionRef<Term(const Terms&)> function) {
  WK_ASSIGN_OR_RETURN(const Values operands, BroadcastInputs(call, dtypes));
  // A tensor's cast is part of this map, not a node that might be given memory.
  return Map(operands, [&](Terms x) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = term::Cast(x[i], dtypes[i]);
    return function(x);
  });
}

std::vector<OpDef> ArithmeticOps() {
  return {
      Binary("add", "a + b.", term::Add),
      Binary("sub", "a - b.", term::Sub, NotBool),
      Binary("mul", "a * b.", term::Mul),
      Binary("div", "a / b. Integers give float64.", term::Div, Quotient),
      Binary("pow", "a to the power b. An integer's negative power is truncated.", term::Pow,
             Power),
      Binary("minimum", "The lesser of a and b; NaN if either is.", term::Min),
      Binary("maximum", "The greater of a and b; NaN if either is.", term::Max),
      Comparison("less", "a < b.", term::Less),
      Comparison("greater", "a > b.",
                 [](const Term& a, const Term& b) { return term::Less(b, a); }),
      Comparison("equal", "a == b.", term::Equal),
      Comparison("not_equal", "a != b.",
                 [](const Term& a, const Term& b) { return term::Not(term::Equal(a, b)); }),
      Comparison("less_equal", "a <= b.", term::AtMost),
      Comparison("greater_equal", "a >= b.",
                 [](const Term& a, const Term& b) { return term::AtMost(b, a); }),
      {"where",
       "a where the condition is not 0, and b elsewhere.",
       {"condition", "a", "b"},
       {},
       ExpandWhere},
      Unary("neg", "-x.", term::Neg, NotBool),
      Unary("abs", "The magnitude.", term::Abs, FloatingIfComplex),
      Unary("abs2", "The squared magnitude.", term::Abs2, FloatingIfComplex),
      Unary("angle", "The phase, from -pi to pi.", term::Angle, ToFloating),
      Unary("conj", "The complex conjugate.", term::Conj),
      Unary("real", "The real part.", term::Real),
      Unary("imag", "The imaginary part.", term::Imag),
      Binary("complex", "a + ib. Parts of int16, int32 or int64 give a complex integer.",
             term::Complex, RealPart),
      Unary("sqrt", "The square root.", term::Sqrt, ToFloating),
      Unary("exp", "e to the power x.", term::Exp, ToFloating),
      Unary("log", "The natural logarithm.", term::Log, ToFloating),
      Unary("log10", "The logarithm to base 10.", CommonLog, ToFloating),
      Unary("sin", "The sine of an angle in radians.", term::Sin, ToFloating),
      Unary("cos", "The cosine of an angle in radians.", term::Cos, ToFloating),
      Unary("square", "x * x.", [](const Term& x) { return term::Mul(x, x); }),
      Unary("cbrt", "The real cube root.", term::Cbrt, RealFloating),
      Unary("atan", "The inverse tangent of a real number.", term::Atan, RealFloating),
      Ternary(
          "add_product", "total + a * b.", {"total", "a", "b"},
          [](const Terms& x) { return term::Add(x[0], term::Mul(x[1], x[2])); }, Same),
      Ternary(
          "normalize", "(x - offset) / divisor. Integers give float64.", {"x", "offset", "divisor"},
          [](const Terms& x) { return term::Div(term::Sub(x[0], x[1]), x[2]); }, Quotient),
      Binary("cauchy", "The Cauchy loss of a at the scale b: log(1 + (a / b)^2) / 2.", CauchyLoss,
             RealFloating),
      Binary("cauchy_d", "Its first derivative in a.", CauchySlope, RealFloating),
      Binary("cauchy_d2", "Its second derivative in a.", CauchyCurvature, RealFloating),
      {"cast",
       "Converts without scaling. Floats truncate and saturate, NaN gives 0, integers wrap, and a "
       "real type takes the real part.",
       {"x"},
       {Required({"dtype", AttrKind::kDType, "The new type."})},
       ExpandCast},
      {"require",
       "x itself; but the run fails unless no element of the condition is 0.",
       {"x", "condition"},
       {{"message", AttrKind::kText, "What the error says.", "a condition does not hold"}},
       ExpandRequire},
  };
}

Operand Add(const Arg& a, const Arg& b) { return Build("add", {a, b}); }
Operand Sub(const Arg& a, const Arg& b) { return Build("sub", {a, b}); }
Operand Mul(const Arg& a, const Arg& b) { return Build("mul", {a, b}); }
Operand Div(const Arg& a, const Arg& b) { return Build("div", {a, b}); }
Operand Pow(const Arg& base, const Arg& exponent) { return Build("pow", {base, exponent}); }
Operand Minimum(const Arg& a, const Arg& b) { return Build("minimum", {a, b}); }
Operand Maximum(const Arg& a, const Arg& b) { return Build("maximum", {a, b}); }
Operand Less(const Arg& a, const Arg& b) { return Build("less", {a, b}); }
Operand Greater(const Arg& a, const Arg& b) { return Build("greater", {a, b}); }
Operand Equal(const Arg& a, const Arg& b) { return Build("equal", {a, b}); }
Operand NotEqual(const Arg& a, const Arg& b) { return Build("not_equal", {a, b}); }
Operand LessEqual(const Arg& a, const Arg& b) { return Build("less_equal", {a, b}); }
Operand GreaterEqual(const Arg& a, const Arg& b) { return Build("greater_equal", {a, b}); }
Operand Require(const Arg& x, const Arg& condition, const std::string& message) {
  return Build("require", {x, condition}, {{"message", message}});
}
Operand Where(const Arg& condition, const Arg& if_true, const Arg& if_false) {
  return Build("where", {condition, if_true, if_false});
}
Operand Neg(const Arg& x) { return Build("neg", {x}); }
Operand Abs(const Arg& x) { return Build("abs", {x}); }
Operand Abs2(const Arg& x) { return Build("abs2", {x}); }
Operand Angle(const Arg& x) { return Build("angle", {x}); }
Operand Conj(const Arg& x) { return Build("conj", {x}); }
Operand Real(const Arg& x) { return Build("real", {x}); }
Operand Imag(const Arg& x) { return Build("imag", {x}); }
Operand Complex(const Arg& re, const Arg& im) { return Build("complex", {re, im}); }
Operand Sqrt(const Arg& x) { return Build("sqrt", {x}); }
Operand Exp(const Arg& x) { return Build("exp", {x}); }
Operand Log(const Arg& x) { return Build("log", {x}); }
Operand Log10(const Arg& x) { return Build("log10", {x}); }
Operand Sin(const Arg& x) { return Build("sin", {x}); }
Operand Cos(const Arg& x) { return Build("cos", {x}); }
Operand Square(const Arg& x) { return Build("square", {x}); }
Operand Cbrt(const Arg& x) { return Build("cbrt", {x}); }
Operand Atan(const Arg& x) { return Build("atan", {x}); }
Operand AddProduct(const Arg& total, const Arg& a, const Arg& b) {
  return Build("add_product", {total, a, b});
}
Operand Normalize(const Arg& x, const Arg& offset, const Arg& divisor) {
  return Build("normalize", {x, offset, divisor});
}
Operand Cauchy(const Arg& x, const Arg& scale) { return Build("cauchy", {x, scale}); }
Operand CauchyD(const Arg& x, const Arg& scale) { return Build("cauchy_d", {x, scale}); }
Operand CauchyD2(const Arg& x, const Arg& scale) { return Build("cauchy_d2", {x, scale}); }
Operand Cast(const Arg& x, DType dtype) { return Build("cast", {x}, {{"dtype", dtype}}); }

}  // namespace wavekiln

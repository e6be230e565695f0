#include "wavekiln/ops/scaled.h"

#include <cmath>
#include <numbers>

#include "wavekiln/graph/wide.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// So that 2^-scale_factor is a normal float32.
constexpr int kMostScale = 126;

// An exact complex integer. A real one has no imaginary part, and so costs nothing for it.
struct Exact {
  static Exact Of(const Term& x) {
    if (!IsComplex(x.dtype())) return {Wide(x)};
    return {Wide(term::Real(x)), Wide(term::Imag(x))};
  }
  Wide imag() const { return im.value_or(Wide::Zero()); }

  Wide re;
  std::optional<Wide> im = {};
};

Exact operator+(const Exact& a, const Exact& b) {
  if (!a.im && !b.im) return {a.re + b.re};
  return {a.re + b.re, a.imag() + b.imag()};
}

Exact operator-(const Exact& a, const Exact& b) {
  if (!a.im && !b.im) return {a.re - b.re};
  return {a.re - b.re, a.imag() - b.imag()};
}

Exact operator*(const Exact& a, const Exact& b) {
  if (!a.im) return b.im ? b * a : Exact{a.re * b.re};
  if (!b.im) return {a.re * b.re, *a.im * b.re};
  return {a.re * b.re - *a.im * *b.im, a.re * *b.im + *a.im * b.re};
}

// The way from a result to its type: scaling, rounding and saturation.
class Ending {
 public:
  static absl::StatusOr<Ending> Of(const OpCall& call) {
    const int64_t scale = call.Integer("scale_factor");
    if (scale < -kMostScale || scale > kMostScale) {
      return Invalid("scale_factor must be from ", -kMostScale, " to ", kMostScale, ", not ",
                     scale);
    }
    const DType given = call.CommonType();
    const DType dtype = call.Has("dtype") ? call.Type("dtype") : given;
    if (dtype == DType::kBool || (IsComplex(given) && !IsComplex(dtype))) {
      return Invalid("a result from ", Name(given), " cannot be ", Name(dtype), "; set dtype");
    }
    const std::string mode = call.Text("rounding");
    using enum term::Rounding;
    return Ending(dtype, -static_cast<int>(scale),
                  mode == "even"   ? kEven
                  : mode == "away" ? kAway
                                   : kZero);
  }

  DType dtype() const { return dtype_; }

  Term operator()(const Exact& x) const {
    return EachPart(x, [&](const Wide& part) { return part.Shifted(shift_, rounding_); });
  }

  Term Quotient(const Exact& a, const Exact& b) const {
    const Wide divisor = b.im ? b.re * b.re + *b.im * *b.im : b.re;
    Exact top = a;
    if (b.im) {
      const Exact turned = a * Exact{b.re, Wide::Zero() - *b.im};
      top = {Wide::Select(divisor.IsZero(), a.re, turned.re),
             Wide::Select(divisor.IsZero(), a.imag(), *turned.im)};
    }
    return EachPart(top, [&](const Wide& part) {
      return Wide::Quotient(part, divisor, shift_, rounding_, bits());
    });
  }

  // A larger shift saturates every root but 0 just the same.
  Term Root(const Wide& x) const {
    return Saturated({x.Root(std::min(shift_, bits()), rounding_)});
  }

  Term FromFloating(const Term& x) const {
    const auto finish = [&](const Term& part) {
      const Term scaled =
          shift_ == 0 ? part : term::Mul(part, term::Number(std::ldexp(1, shift_), part));
      return term::Cast(IsFloating(dtype_) ? scaled : term::Round(scaled, rounding_),
                        PartOf(dtype_));
    };
    if (!IsComplex(dtype_)) return finish(x);
    return term::Complex(finish(term::Real(x)), finish(term::Imag(x)));
  }

 private:
  Ending(DType dtype, int shift, term::Rounding rounding)
      : dtype_(dtype), shift_(shift), rounding_(rounding) {}

  int bits() const { return 8 * SizeOf(PartOf(dtype_)); }

  Term Saturated(const Exact& x) const {
    if (!IsComplex(dtype_)) return x.re.Saturated(dtype_);
    return term::Complex(x.re.Saturated(PartOf(dtype_)), x.imag().Saturated(PartOf(dtype_)));
  }

  Term EachPart(const Exact& x, absl::FunctionRef<Wide(const Wide&)> scale) const {
    return Saturated({scale(x.re), x.im ? std::optional(scale(*x.im)) : std::nullopt});
  }

  DType dtype_;
  int shift_;
  term::Rounding rounding_;
};

enum class Takes { kReal, kRealOrComplex };

absl::StatusOr<Ending> IntegerEnding(const OpCall& call, Takes takes) {
  for (int i = 0; i < call.input_count(); ++i) {
    const DType dtype = call.input(i).dtype();
    if (IsFloating(dtype) && !call.IsNumber(i)) {
      return Invalid("the op takes integers, not ", Name(dtype),
                     "; use the plain op, then convert");
    }
    if (IsComplex(dtype) && takes == Takes::kReal)
      return Invalid("the op takes real integers, not ", Name(dtype));
  }
  WK_ASSIGN_OR_RETURN(const Ending ending, Ending::Of(call));
  if (IsFloating(ending.dtype())) {
    return Invalid("the result would be ", Name(ending.dtype()), "; set dtype to an integer type");
  }
  return ending;
}

// Tensors keep their types. A number takes the narrowest type that holds it, since the arithmetic
// is exact anyway.
absl::StatusOr<std::vector<DType>> OperandTypes(const OpCall& call) {
  std::vector<DType> dtypes;
  for (int i = 0; i < call.input_count(); ++i) {
    DType& dtype = dtypes.emplace_back(call.input(i).dtype());
    if (!call.IsNumber(i)) continue;
    using enum DType;
    const std::vector<DType> choices = IsComplex(dtype)
                                           ? std::vector{kCint16, kCint32, kCint64}
                                           : std::vector{kInt16, kInt32, kInt64, kUint64};
    dtype = *std::find_if(choices.begin(), choices.end() - 1,
                          [&](DType t) { return call.NumberAs(i, t).ok(); });
    WK_RETURN_IF_ERROR(call.NumberAs(i, dtype).status());
  }
  return dtypes;
}

std::vector<AttrDef> ScaleAttrs() {
  return {{"scale_factor", AttrKind::kInteger,
           "The result is divided by 2 to this power, from -126 to 126.", 0},
          {"rounding",
           AttrKind::kChoice,
           "To the nearest, with ties to even or away from zero; or toward zero.",
           "even",
           {"even", "away", "zero"}},
          {"dtype", AttrKind::kDType,
           "The result's type. Default: the one that the inputs promote to."}};
}

using ScaledFunction = std::function<Term(const Ending&, const Terms&)>;

OpDef Scaled(const char* name, const char* doc, std::vector<std::string> inputs,
             const ScaledFunction& function, Takes takes = Takes::kRealOrComplex) {
  return {name, doc, std::move(inputs), ScaleAttrs(),
          [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const Ending ending, IntegerEnding(call, takes));
            WK_ASSIGN_OR_RETURN(const std::vector<DType> dtypes, OperandTypes(call));
            return Elementwise(call, dtypes, [&](const Terms& x) { return function(ending, x); });
          }};
}

// Each result of these functions is whole or irrational. One that is whole but for float64's error
// is made whole, lest it round the wrong way.
Term Snapped(const Term& x) {
  const Term whole = term::Round(x, term::Rounding::kEven);
  const Term error = term::Mul(term::Abs(x), term::Number(0x1p-50, x));
  return term::Select(term::Less(term::Abs(term::Sub(x, whole)), error), whole, x);
}

OpDef InDoubles(const char* name, const char* doc, Term (*function)(const Term&)) {
  return Scaled(
      name, doc, {"x"},
      [=](const Ending& end, const Terms& x) {
        return end.FromFloating(function(term::Cast(x[0], DType::kFloat64)));
      },
      Takes::kReal);
}

Term LogOrLowest(const Term& x) { return term::Log(term::Max(x, term::Number(0, x))); }

Term Decibels(const Term& x) {
  return Snapped(term::Mul(LogOrLowest(x), term::Number(10 * std::numbers::log10e, x)));
}

Term ScaledRoot(const Ending& end, const Terms& x) {
  if (!IsComplex(x[0].dtype())) return end.Root(Wide(x[0]));
  const Term root = term::Sqrt(term::Cast(x[0], DType::kComplex128));
  return end.FromFloating(term::Complex(Snapped(term::Real(root)), Snapped(term::Imag(root))));
}

absl::StatusOr<Value> ExpandConvert(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Ending end, Ending::Of(call));
  return Map(call.input(), [&](const Term& x) {
    if (!IsFloating(x.dtype()) && !IsFloating(end.dtype())) return end(Exact::Of(x));
    if (!IsFloating(end.dtype())) return end.FromFloating(x);
    return end.FromFloating(
        term::Cast(x, IsFloating(x.dtype()) ? Promote(x.dtype(), end.dtype()) : end.dtype()));
  });
}

// The running totals are the limbs of the sum's parts, one part after the other.
absl::StatusOr<Value> ExpandScaledDotProduct(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Ending end, IntegerEnding(call, Takes::kRealOrComplex));
  WK_ASSIGN_OR_RETURN(const Values signals, SignalInputs(call));
  const auto product = [](const Terms& x) { return Exact::Of(x[0]) * Exact::Of(x[1]); };
  const Exact sample =
      product({Term::Literal({}, signals[0].dtype()), Term::Literal({}, signals[1].dtype())});
  const int axis = LastAxis(signals[0]);
  const double bound = sample.re.bound() * static_cast<double>(signals[0].size(axis));
  // Such a result needs 64-bit integers anyway, and those add faster than limbs.
  if (SizeOf(PartOf(end.dtype())) == 8 && bound < 0x1p62) {
    const DType wide = sample.im ? DType::kCint64 : DType::kInt64;
    Fold fold = Fold::Sum(wide);
    fold.term = [&](const Terms& x) { return Terms{ProductIn(x[0], x[1], wide)}; };
    fold.finish = [&](const Terms& sum) { return end(Exact::Of(sum[0])); };
    return Reduce(signals, {axis}, fold);
  }
  const auto pack = [&](const Exact& x) {
    Terms limbs = x.re.WithBound(bound).limbs();
    if (!sample.im) return limbs;
    const Wide im = x.imag().WithBound(bound);
    limbs.insert(limbs.end(), im.limbs().begin(), im.limbs().end());
    return limbs;
  };
  const auto unpack = [&](const Terms& limbs) {
    if (!sample.im) return Exact{{limbs, bound}};
    const auto middle = limbs.begin() + std::ssize(limbs) / 2;
    return Exact{{{limbs.begin(), middle}, bound}, Wide({middle, limbs.end()}, bound)};
  };
  return Reduce(
      signals, {axis},
      {.term = [&](const Terms& x) { return pack(product(x)); },
       .identity = pack({Wide::Zero()}),
       .combine = [&](const Terms& a, const Terms& b) { return pack(unpack(a) + unpack(b)); },
       .finish = [&](const Terms& sum) { return end(unpack(sum)); }});
}

Operand BuildScaled(absl::string_view op, const std::vector<Arg>& inputs,
                    const ScaleOptions& options) {
  Attrs attrs = {{"scale_factor", options.scale_factor}, {"rounding", options.rounding}};
  SetIfGiven(attrs, "dtype", options.dtype);
  return Build(op, inputs, std::move(attrs));
}

}  // namespace

std::vector<OpDef> ScaledOps() {
  using E = const Ending&;
  using X = const Terms&;
  static constexpr auto kExact = Exact::Of;
  return {
      Scaled("add_sfs", "a + b for integers: exact, then scaled, rounded and saturated.",
             {"a", "b"}, [](E end, X x) { return end(kExact(x[0]) + kExact(x[1])); }),
      Scaled("sub_sfs", "a - b, as add_sfs.", {"a", "b"},
             [](E end, X x) { return end(kExact(x[0]) - kExact(x[1])); }),
      Scaled("mul_sfs", "a * b, as add_sfs.", {"a", "b"},
             [](E end, X x) { return end(kExact(x[0]) * kExact(x[1])); }),
      Scaled("div_sfs", "a / b, as add_sfs. Division by zero saturates, and 0 / 0 is 0.",
             {"a", "b"}, [](E end, X x) { return end.Quotient(kExact(x[0]), kExact(x[1])); }),
      Scaled("add_product_sfs", "total + a * b, as add_sfs.", {"total", "a", "b"},
             [](E end, X x) { return end(kExact(x[0]) + kExact(x[1]) * kExact(x[2])); }),
      Scaled("normalize_sfs", "(x - offset) / divisor, as div_sfs.", {"x", "offset", "divisor"},
             [](E end, X x) { return end.Quotient(kExact(x[0]) - kExact(x[1]), kExact(x[2])); }),
      Scaled("square_sfs", "x * x, as add_sfs.", {"x"},
             [](E end, X x) { return end(kExact(x[0]) * kExact(x[0])); }),
      Scaled(
          "abs_sfs", "The magnitude of a real integer, as add_sfs.", {"x"},
          [](E end, X x) {
            return end(kExact(term::Cast(term::Abs(x[0]), UnsignedOf(x[0].dtype()))));
          },
          Takes::kReal),
      Scaled("sqrt_sfs",
             "The square root, as add_sfs; 0 for a negative real number. That of a complex number "
             "is computed in float64.",
             {"x"}, ScaledRoot),
      InDoubles("cbrt_sfs",
                "The cube root of an integer: in float64, then scaled, rounded and saturated.",
                [](const Term& x) { return Snapped(term::Cbrt(x)); }),
      InDoubles("exp_sfs", "e to the power x, as cbrt_sfs.", term::Exp),
      InDoubles("log_sfs",
                "The natural logarithm, as cbrt_sfs; the lowest value unless x is positive.",
                LogOrLowest),
      InDoubles("ten_log10_sfs", "10 log10(x), as log_sfs.", Decibels),
      {"dot_prod_sfs",
       "The sum of a * b over the last axis, as add_sfs.",
       {"a", "b"},
       ScaleAttrs(),
       ExpandScaledDotProduct},
      {"convert",
       "x as another type, scaled. An integer result is rounded and saturated, and NaN gives 0.",
       {"x"},
       ScaleAttrs(),
       ExpandConvert},
  };
}

Operand AddSfs(const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("add_sfs", {a, b}, options);
}
Operand SubSfs(const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("sub_sfs", {a, b}, options);
}
Operand MulSfs(const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("mul_sfs", {a, b}, options);
}
Operand DivSfs(const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("div_sfs", {a, b}, options);
}
Operand AddProductSfs(const Arg& total, const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("add_product_sfs", {total, a, b}, options);
}
Operand NormalizeSfs(const Arg& x, const Arg& offset, const Arg& divisor,
                     const ScaleOptions& options) {
  return BuildScaled("normalize_sfs", {x, offset, divisor}, options);
}
Operand SquareSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("square_sfs", {x}, options);
}
Operand SqrtSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("sqrt_sfs", {x}, options);
}
Operand DotProdSfs(const Arg& a, const Arg& b, const ScaleOptions& options) {
  return BuildScaled("dot_prod_sfs", {a, b}, options);
}
Operand AbsSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("abs_sfs", {x}, options);
}
Operand CbrtSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("cbrt_sfs", {x}, options);
}
Operand ExpSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("exp_sfs", {x}, options);
}
Operand LogSfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("log_sfs", {x}, options);
}
Operand TenLog10Sfs(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("ten_log10_sfs", {x}, options);
}
Operand Convert(const Arg& x, const ScaleOptions& options) {
  return BuildScaled("convert", {x}, options);
}

}  // namespace wavekiln

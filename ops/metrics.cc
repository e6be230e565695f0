#include "wavekiln/ops/metrics.h"

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// The pair in one type, and with both parts if either has them.
Terms Alike(const Terms& x) {
  const DType dtype = Promote(Promote(x[0].dtype(), x[1].dtype()),
                              x[0].dtype() == DType::kBool ? DType::kUint8 : DType::kBool);
  return {term::Cast(x[0], dtype), term::Cast(x[1], dtype)};
}

// The parts of a - b as the real type `real`, up to their signs. Nothing is rounded before the
// subtraction.
Terms Difference(const Term& a, const Term& b, DType real) {
  const auto part = [&](const Term& p, const Term& q) {
    if (!IsFloating(p.dtype())) return term::Cast(term::Distance(p, q), real);
    const DType wide = Promote(p.dtype(), real);
    return term::Cast(term::Sub(term::Cast(p, wide), term::Cast(q, wide)), real);
  };
  if (!IsComplex(a.dtype())) return {part(a, b)};
  return {part(term::Real(a), term::Real(b)), part(term::Imag(a), term::Imag(b))};
}

Term SumOfSquares(const Terms& parts) {
  return parts.size() == 1 ? term::Abs2(parts[0])
                           : term::Add(term::Abs2(parts[0]), term::Abs2(parts[1]));
}

// Whether squares of numbers of this type are always in the range of `real`.
bool SquaresFit(DType dtype, DType real) {
  return real == DType::kFloat64 ? PartOf(dtype) != real : SizeOf(PartOf(dtype)) <= 2;
}

// |a - b|
Term Gap(const Term& a, const Term& b, DType real) {
  const Terms parts = Difference(a, b, real);
  if (parts.size() == 1) return term::Abs(parts[0]);
  return SquaresFit(a.dtype(), real) ? term::Sqrt(SumOfSquares(parts))
                                     : term::Abs(term::Complex(parts[0], parts[1]));
}

Term Error(const Term& a, const Term& b) { return Gap(a, b, DType::kFloat64); }

Term RelativeError(const Term& a, const Term& b) {
  constexpr DType kReal = DType::kFloat64;
  const Term zero = term::Number(0, a);
  const auto ratio = [&](const Term& gap, const Term& size) {
    // No size of a narrower type lies between 0 and that.
    if (PartOf(a.dtype()) != kReal)
      return term::Div(gap, term::Max(size, term::Number(0x1p-1000, size)));
    return term::Select(term::IsZero(size), size, term::Div(gap, size));
  };
  if (IsComplex(a.dtype()) && SquaresFit(a.dtype(), kReal)) {
    const auto square = [&](const Term& p, const Term& q) {
      return SumOfSquares(Difference(p, q, kReal));
    };
    return term::Sqrt(ratio(square(a, b), term::Max(square(a, zero), square(b, zero))));
  }
  const Term size = term::Max(Error(a, zero), Error(b, zero));
  if (PartOf(a.dtype()) != kReal) return ratio(Error(a, b), size);
  // Near the top of the range, the gap itself may overflow.
  const Term scale = term::Select(term::Less(size, term::Number(0x1p1000, size)),
                                  term::Number(1, size), term::Number(0.25, size));
  const Term p = term::Mul(a, scale);
  const Term q = term::Mul(b, scale);
  return ratio(Error(p, q), IsComplex(a.dtype()) ? term::Max(Error(p, zero), Error(q, zero))
                                                 : term::Mul(size, scale));
}

enum class Summary { kMean, kGreatest };

OpDef Metric(const char* name, const char* doc, Term (*error)(const Term&, const Term&),
             Summary summary) {
  return {name, doc, {"a", "b"}, {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const Values pair, SignalInputs(call));
            const int axis = LastAxis(pair[0]);
            Fold fold = Fold::With(summary == Summary::kMean ? term::Add : term::Max,
                                   Term::Literal({}, DType::kFloat64));
            fold.term = [&](const Terms& x) { return Terms{error(Alike(x)[0], Alike(x)[1])}; };
            if (summary == Summary::kMean) {
              fold.finish = [&](const Terms& sum) {
                return term::Div(sum[0],
                                 term::Number(static_cast<double>(pair[0].size(axis)), sum[0]));
              };
            }
            return Reduce(pair, {axis}, fold);
          }};
}

absl::StatusOr<DType> NormType(const OpCall& call) {
  const DType given = call.CommonType();
  const bool can_be_whole = !IsFloating(given) && !IsComplex(given) && call.Text("kind") != "l2";
  if (!call.Has("dtype")) {
    if (IsFloating(given)) return PartOf(given);
    return can_be_whole && SizeOf(given) <= 2 ? DType::kInt64 : DType::kFloat64;
  }
  const DType dtype = call.Type("dtype");
  const bool is_wide_integer = dtype == DType::kInt64 || dtype == DType::kUint64;
  if (IsFloating(dtype) ? !IsComplex(dtype) : can_be_whole && is_wide_integer) return dtype;
  return Invalid("this norm of ", Name(given), " cannot be added in ", Name(dtype),
                 "; use float32 or float64");
}

absl::StatusOr<Value> ExpandNorm(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Values signals, SignalInputs(call));
  WK_ASSIGN_OR_RETURN(const DType real, NormType(call));
  const std::string kind = call.Text("kind");
  Fold fold = Fold::With(kind == "inf" ? term::Max : term::Add, Term::Literal({}, real));
  fold.term = [&](const Terms& given) {
    const Terms x = Alike({given[0], given.size() == 2 ? given[1] : term::Number(0, given[0])});
    return Terms{kind.starts_with("l2") ? SumOfSquares(Difference(x[0], x[1], real))
                                        : Gap(x[0], x[1], real)};
  };
  if (kind == "l2") fold.finish = [](const Terms& sum) { return term::Sqrt(sum[0]); };
  return Reduce(signals, {LastAxis(signals[0])}, fold);
}

// 32 bits hold a product of 16-bit integers, and multiply faster than 64 do.
Term RealProduct(const Term& a, const Term& b, DType real) {
  DType within = real;
  if (!IsFloating(real) && SizeOf(a.dtype()) <= 2 && SizeOf(b.dtype()) <= 2) {
    within = IsSigned(a.dtype()) || IsSigned(b.dtype()) ? DType::kInt32 : DType::kUint32;
  }
  return term::Cast(term::Mul(term::Cast(a, within), term::Cast(b, within)), real);
}

absl::StatusOr<Value> ExpandDotProduct(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Values pair, SignalInputs(call));
  const DType given = call.CommonType();
  const DType dtype = call.Has("dtype") ? call.Type("dtype") : SumType(given);
  if ((IsComplex(given) && !IsComplex(dtype)) || (IsFloating(given) && !IsFloating(dtype))) {
    return Invalid("products of ", Name(given), " cannot be added in ", Name(dtype));
  }
  Fold fold = Fold::Sum(dtype);
  fold.term = [&](const Terms& x) { return Terms{ProductIn(x[0], x[1], dtype)}; };
  return Reduce(pair, {LastAxis(pair[0])}, fold);
}

Operand BuildNorm(absl::string_view op, const std::vector<Arg>& inputs,
                  const NormOptions& options) {
  Attrs attrs = {{"kind", options.kind}};
  SetIfGiven(attrs, "dtype", options.dtype);
  return Build(op, inputs, std::move(attrs));
}

}  // namespace

Term ProductIn(const Term& a, const Term& b, DType dtype) {
  if (IsComplex(a.dtype()) && !IsComplex(b.dtype())) return ProductIn(b, a, dtype);
  const auto times = [&](const Term& p, const Term& q) { return RealProduct(p, q, PartOf(dtype)); };
  if (!IsComplex(b.dtype())) return term::Cast(times(a, b), dtype);
  using term::Imag;
  using term::Real;
  if (!IsComplex(a.dtype())) return term::Complex(times(a, Real(b)), times(a, Imag(b)));
  return term::Complex(term::Sub(times(Real(a), Real(b)), times(Imag(a), Imag(b))),
                       term::Add(times(Real(a), Imag(b)), times(Imag(a), Real(b))));
}

absl::StatusOr<Values> SignalInputs(const OpCall& call) {
  for (int i = 0; i < call.input_count(); ++i) {
    const Shape shape = call.input(i).shape();
    if (shape.empty()) return Invalid("an input is a scalar, but the op takes signals");
    if (shape.back() != call.input().shape().back()) {
      return Invalid("the signals differ in length: ", ToString(call.input().shape()), " and ",
                     ToString(shape));
    }
  }
  return BroadcastInputs(call, {});
}

std::vector<OpDef> MetricOps() {
  const std::vector<AttrDef> norm = {
      {"kind", AttrKind::kChoice, "Which norm.", "l2", {"inf", "l1", "l2", "l2_squared"}},
      {"dtype", AttrKind::kDType,
       "The real type to add in. Default: a float's own; int64 for real integers of up to 16 bits, "
       "unless the kind is l2; or else float64."}};
  return {
      Metric("average_error", "The mean of the magnitude of a - b over the last axis, as float64.",
             Error, Summary::kMean),
      Metric("maximum_error", "The greatest magnitude of a - b over the last axis, as float64.",
             Error, Summary::kGreatest),
      Metric(
          "average_relative_error",
          "average_error, with each term divided by the greater magnitude of its pair; 0 / 0 is 0.",
          RelativeError, Summary::kMean),
      Metric(
          "maximum_relative_error",
          "maximum_error, with each term divided by the greater magnitude of its pair; 0 / 0 is 0.",
          RelativeError, Summary::kGreatest),
      {"norm", "A norm over the last axis.", {"x"}, norm, ExpandNorm},
      {"norm_diff",
       "A norm of a - b over the last axis. Integers are subtracted exactly.",
       {"a", "b"},
       norm,
       ExpandNorm},
      {"dot_prod",
       "The sum of a * b over the last axis, with no conjugate. Integers give 64 bits, and wrap "
       "only if the sum does not fit.",
       {"a", "b"},
       {{"dtype", AttrKind::kDType, "The type to multiply and add in. Default: that of sum."}},
       ExpandDotProduct},
  };
}

Operand AverageError(const Arg& a, const Arg& b) { return Build("average_error", {a, b}); }
Operand MaximumError(const Arg& a, const Arg& b) { return Build("maximum_error", {a, b}); }
Operand AverageRelativeError(const Arg& a, const Arg& b) {
  return Build("average_relative_error", {a, b});
}
Operand MaximumRelativeError(const Arg& a, const Arg& b) {
  return Build("maximum_relative_error", {a, b});
}
Operand Norm(const Arg& x, const NormOptions& options) { return BuildNorm("norm", {x}, options); }
Operand NormDiff(const Arg& a, const Arg& b, const NormOptions& options) {
  return BuildNorm("norm_diff", {a, b}, options);
}
Operand DotProd(const Arg& a, const Arg& b, std::optional<DType> dtype) {
  return Build("dot_prod", {a, b}, IfGiven("dtype", dtype));
}

}  // namespace wavekiln

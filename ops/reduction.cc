#include "wavekiln/ops/reduction.h"

#include <cmath>

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

using Axes = std::vector<int>;
using Reducer = std::function<absl::StatusOr<Value>(const Value& x, const Axes& axes)>;

enum class End { kLeast, kGreatest };

int64_t TermCount(const Value& x, const Axes& axes) {
  int64_t count = 1;
  for (const int axis : axes) count *= x.size(axis);
  return count;
}

absl::StatusOr<Value> SumOf(const Value& x, const Axes& axes) {
  return Reduce({x}, axes, Fold::Sum(SumType(x.dtype())));
}

absl::StatusOr<Value> ProductOf(const Value& x, const Axes& axes) {
  const DType dtype = SumType(x.dtype());
  const Term one = term::Cast(Term::Literal(Scalar::Int(1), DType::kInt32), dtype);
  return Reduce({CastTo(x, dtype)}, axes, Fold::With(term::Mul, one));
}

absl::StatusOr<Value> SumOfLogarithms(const Value& x, const Axes& axes) {
  return SumOf(Map(CastTo(x, Floating(x.dtype())), term::Log), axes);
}

// The magnitude of the least signed integer needs the unsigned type.
Reducer OfMagnitudes(Reducer reducer) {
  return [reducer = std::move(reducer)](const Value& x, const Axes& axes) {
    const DType dtype = x.dtype();
    return reducer(Map(x,
                       [&](const Term& t) {
                         if (IsComplex(dtype)) return term::Abs(term::Cast(t, Floating(dtype)));
                         return term::Cast(term::Abs(t), UnsignedOf(dtype));
                       }),
                   axes);
  };
}

absl::StatusOr<Value> ExpandCumSum(const OpCall& call) {
  const bool is_flat = !call.Has("axis");
  Value x = is_flat ? Reshaped(call.input(), {call.input().elements()}) : call.input();
  WK_ASSIGN_OR_RETURN(const int axis, is_flat ? 0 : call.Axis("axis"));
  if (call.Bool("exclusive")) x = Sliced(Padded(x, axis, 1, 0), axis, 0, x.size(axis));
  return Scan({x}, axis, Fold::Sum(call.Has("dtype") ? call.Type("dtype") : SumType(x.dtype())));
}

absl::StatusOr<Value> MeanOf(const Value& x, const Axes& axes) {
  const DType dtype = IsFloating(x.dtype()) ? x.dtype() : Promote(x.dtype(), DType::kFloat64);
  return Reduce({x}, axes, Fold::Mean(dtype, TermCount(x, axes)));
}

// Two passes, so that a large mean does not swamp a small spread.
absl::StatusOr<Value> StdOf(const Value& x, const Axes& axes, int64_t ddof) {
  WK_ASSIGN_OR_RETURN(const Value mean, MeanOf(x, axes));
  Fold fold = Fold::Mean(PartOf(mean.dtype()), std::max<int64_t>(TermCount(x, axes) - ddof, 0));
  fold.term = [](const Terms& t) {
    return Terms{term::Abs2(term::Sub(term::Cast(t[0], t[1].dtype()), t[1]))};
  };
  fold.finish = [variance = fold.finish](const Terms& sum) { return term::Sqrt(variance(sum)); };
  return Reduce({x, Broadcast(Reshaped(mean, KeptShape(x, axes)), x.shape())}, axes, fold);
}

// The value that loses to every other.
absl::StatusOr<Term> Loser(End end, const Value& x, const Axes& axes) {
  if (TermCount(x, axes) == 0) {
    return Invalid(ToString(x.type()), " has no elements to choose from on the reduced axes");
  }
  const DType part = PartOf(x.dtype());
  const Term loser = Term::Literal(end == End::kLeast ? Highest(part) : Lowest(part), part);
  return IsComplex(x.dtype()) ? term::Complex(loser, loser) : loser;
}

template <End kEnd>
absl::StatusOr<Value> ExtremeOf(const Value& x, const Axes& axes) {
  WK_ASSIGN_OR_RETURN(const Term loser, Loser(kEnd, x, axes));
  return Reduce({x}, axes, Fold::With(kEnd == End::kLeast ? term::Min : term::Max, loser));
}

template <End kEnd>
absl::StatusOr<Value> PositionOf(const Value& x, const Axes& axes) {
  WK_ASSIGN_OR_RETURN(const Term loser, Loser(kEnd, x, axes));
  const auto beats = [](const Term& a, const Term& b) {
    const Term ahead = kEnd == End::kLeast ? term::Less(a, b) : term::Less(b, a);
    return term::And(term::Not(term::IsNan(b)), term::Or(term::IsNan(a), ahead));
  };
  return Reduce(
      {x}, axes,
      {.term =
           [](const Terms& element) {
             return Terms{element[0], Term::Position()};
           },
       .identity = {loser, Term::Literal(Highest(DType::kInt32), DType::kInt32)},
       .combine =
           [&](const Terms& a, const Terms& b) {
             const Term first = term::Or(beats(a[0], b[0]), term::And(term::Not(beats(b[0], a[0])),
                                                                      term::Less(a[1], b[1])));
             return Terms{term::Select(first, a[0], b[0]), term::Select(first, a[1], b[1])};
           },
       .finish = [](const Terms& best) { return term::Cast(best[1], DType::kInt64); }});
}

absl::StatusOr<Value> ExpandReduction(const OpCall& call, const std::string& over,
                                      const Reducer& reducer) {
  WK_ASSIGN_OR_RETURN(const Axes axes, call.Axes(over));
  WK_ASSIGN_OR_RETURN(const Value result, reducer(call.input(), axes));
  return call.Bool("keepdims") ? Reshaped(result, KeptShape(call.input(), axes)) : result;
}

OpDef Reduction(const char* name, const char* doc, const AttrDef& over, const Reducer& reducer) {
  return {name, doc, {"x"}, {over, KeepDims()}, [=](const OpCall& call) {
            return ExpandReduction(call, over.name, reducer);
          }};
}

absl::StatusOr<Value> ExpandStd(const OpCall& call) {
  return ExpandReduction(call, "axes", [&](const Value& x, const Axes& axes) {
    return StdOf(x, axes, call.Integer("ddof"));
  });
}

}  // namespace

Shape KeptShape(const Value& x, const Axes& axes) {
  Shape shape = x.shape();
  for (const int axis : axes) shape[axis] = 1;
  return shape;
}

AttrDef KeepDims() {
  return {"keepdims", AttrKind::kBool, "Whether reduced axes stay, with size 1.", false};
}

Operand BuildReduction(absl::string_view op, const Arg& x, const ReduceOptions& options,
                       Attrs attrs) {
  attrs.emplace("keepdims", options.keepdims);
  SetIfGiven(attrs, "axes", options.axes);
  return Build(op, {x}, std::move(attrs));
}

DType SumType(DType dtype) {
  if (IsFloating(dtype)) return dtype;
  return Promote(dtype, IsUnsigned(dtype) ? DType::kUint64 : DType::kInt64);
}

std::vector<OpDef> ReductionOps() {
  const AttrDef axes = {"axes", AttrKind::kIntegers, "The axes to reduce. Default: all."};
  const AttrDef axis = {"axis", AttrKind::kInteger,
                        "The axis to search. Default: all elements in their flat order."};
  return {
      Reduction("sum", "The sum. Integers give 64 bits.", axes, SumOf),
      Reduction("prod", "The product. Integers give 64 bits.", axes, ProductOf),
      Reduction("mean", "The mean. Integers give float64.", axes, MeanOf),
      {"std",
       "The standard deviation.",
       {"x"},
       {axes, KeepDims(), {"ddof", AttrKind::kSize, "The squares are divided by N - ddof.", 0}},
       ExpandStd},
      Reduction("sum_ln", "The sum of the natural logarithms.", axes, SumOfLogarithms),
      Reduction("min", "The least element; NaN if any is.", axes, ExtremeOf<End::kLeast>),
      Reduction("max", "The greatest element; NaN if any is.", axes, ExtremeOf<End::kGreatest>),
      Reduction("argmin", "The position of the first least element or NaN, as int64.", axis,
                PositionOf<End::kLeast>),
      Reduction("argmax", "The position of the first greatest element or NaN, as int64.", axis,
                PositionOf<End::kGreatest>),
      Reduction("min_abs", "The least magnitude. A signed integer gives its unsigned type.", axes,
                OfMagnitudes(ExtremeOf<End::kLeast>)),
      Reduction("max_abs", "The greatest magnitude. A signed integer gives its unsigned type.",
                axes, OfMagnitudes(ExtremeOf<End::kGreatest>)),
      Reduction("argmin_abs", "argmin of the magnitudes.", axis,
                OfMagnitudes(PositionOf<End::kLeast>)),
      Reduction("argmax_abs", "argmax of the magnitudes.", axis,
                OfMagnitudes(PositionOf<End::kGreatest>)),
      {"cumsum",
       "The running sum.",
       {"x"},
       {{"axis", AttrKind::kInteger, "Default: all elements in their flat order."},
        {"dtype", AttrKind::kDType, "The type to add in. Default: that of sum."},
        {"exclusive", AttrKind::kBool, "Whether each sum stops short of its own element.", false}},
       ExpandCumSum},
  };
}

Operand Sum(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("sum", x, options);
}
Operand Prod(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("prod", x, options);
}
Operand Mean(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("mean", x, options);
}
Operand Std(const Arg& x, const ReduceOptions& options, int64_t ddof) {
  return BuildReduction("std", x, options, {{"ddof", ddof}});
}
Operand SumLn(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("sum_ln", x, options);
}
Operand MinAbs(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("min_abs", x, options);
}
Operand MaxAbs(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("max_abs", x, options);
}
Operand Min(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("min", x, options);
}
Operand Max(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("max", x, options);
}

Operand CumSum(const Arg& x, const CumSumOptions& options) {
  Attrs attrs = {{"exclusive", options.exclusive}};
  SetIfGiven(attrs, "axis", options.axis);
  SetIfGiven(attrs, "dtype", options.dtype);
  return Build("cumsum", {x}, std::move(attrs));
}
Operand ArgMinAbs(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmin_abs", {x}, IfGiven("axis", axis));
}
Operand ArgMaxAbs(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmax_abs", {x}, IfGiven("axis", axis));
}
Operand ArgMin(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmin", {x}, IfGiven("axis", axis));
}

Operand ArgMax(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmax", {x}, IfGiven("axis", axis));
}

}  // namespace wavekiln

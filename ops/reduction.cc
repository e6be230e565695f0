#include "wavekiln/ops/reduction.h"

#include <cmath>

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

using Axes = std::vector<int>;
using Reducer = absl::StatusOr<Value> (*)(const Value& x, const Axes& axes);

enum class End { kLeast, kGreatest };

int64_t TermCount(const Value& x, const Axes& axes) {
  int64_t count = 1;
  for (const int axis : axes) count *= x.size(axis);
  return count;
}

Shape KeptShape(const Value& x, const Axes& axes) {
  Shape shape = x.shape();
  for (const int axis : axes) shape[axis] = 1;
  return shape;
}

absl::StatusOr<Value> SumOf(const Value& x, const Axes& axes) {
  const DType widest = IsUnsigned(x.dtype()) ? DType::kUint64 : DType::kInt64;
  return Reduce({x}, axes,
                Fold::Sum(IsFloating(x.dtype()) ? x.dtype() : Promote(x.dtype(), widest)));
}

Fold Average(DType dtype, int64_t count) {
  Fold fold = Fold::Sum(dtype);
  fold.finish = [count](const Terms& sum) {
    return term::Div(sum[0], term::Number(static_cast<double>(count), term::Real(sum[0])));
  };
  return fold;
}

absl::StatusOr<Value> MeanOf(const Value& x, const Axes& axes) {
  const DType dtype = IsFloating(x.dtype()) ? x.dtype() : Promote(x.dtype(), DType::kFloat64);
  return Reduce({x}, axes, Average(dtype, TermCount(x, axes)));
}

// Two passes, so that a large mean does not swamp a small spread.
absl::StatusOr<Value> StdOf(const Value& x, const Axes& axes) {
  WK_ASSIGN_OR_RETURN(const Value mean, MeanOf(x, axes));
  Fold fold = Average(PartOf(mean.dtype()), TermCount(x, axes));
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

OpDef Reduction(const char* name, const char* doc, const AttrDef& over, Reducer reducer) {
  const auto expand = [reducer, attr = over.name](const OpCall& call) -> absl::StatusOr<Value> {
    WK_ASSIGN_OR_RETURN(const Axes axes, call.Axes(attr));
    WK_ASSIGN_OR_RETURN(const Value result, reducer(call.input(), axes));
    return call.Bool("keepdims") ? Reshaped(result, KeptShape(call.input(), axes)) : result;
  };
  return {name,
          doc,
          {"x"},
          {over, {"keepdims", AttrKind::kBool, "Whether reduced axes stay, with size 1.", false}},
          expand};
}

Operand BuildReduction(absl::string_view op, const Arg& x, const ReduceOptions& options) {
  Attrs attrs = {{"keepdims", options.keepdims}};
  SetIfGiven(attrs, "axes", options.axes);
  return Build(op, {x}, std::move(attrs));
}

}  // namespace

std::vector<OpDef> ReductionOps() {
  const AttrDef axes = {"axes", AttrKind::kIntegers, "The axes to reduce. Default: all."};
  const AttrDef axis = {"axis", AttrKind::kInteger,
                        "The axis to search. Default: all elements in their flat order."};
  return {
      Reduction("sum", "The sum. Integers give 64 bits.", axes, SumOf),
      Reduction("mean", "The mean. Integers give float64.", axes, MeanOf),
      Reduction("std", "The standard deviation, dividing by N.", axes, StdOf),
      Reduction("min", "The least element; NaN if any is.", axes, ExtremeOf<End::kLeast>),
      Reduction("max", "The greatest element; NaN if any is.", axes, ExtremeOf<End::kGreatest>),
      Reduction("argmin", "The position of the first least element or NaN, as int64.", axis,
                PositionOf<End::kLeast>),
      Reduction("argmax", "The position of the first greatest element or NaN, as int64.", axis,
                PositionOf<End::kGreatest>),
  };
}

Operand Sum(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("sum", x, options);
}
Operand Mean(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("mean", x, options);
}
Operand Std(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("std", x, options);
}
Operand Min(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("min", x, options);
}
Operand Max(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("max", x, options);
}

Operand ArgMin(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmin", {x}, IfGiven("axis", axis));
}

Operand ArgMax(const Arg& x, std::optional<int64_t> axis) {
  return Build("argmax", {x}, IfGiven("axis", axis));
}

}  // namespace wavekiln

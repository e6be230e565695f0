#include "wavekiln/ops/threshold.h"

#include "wavekiln/graph/wide.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

Term IsNegative(const Term& x) { return term::Less(x, term::Number(0, x)); }
Term IsPositive(const Term& x) { return term::Less(term::Number(0, x), x); }

// Whether x, or the magnitude of a complex x, is below or above the level.
Term IsBeyond(const Term& x, const Term& level, bool below) {
  if (IsComplex(x.dtype()) && !IsFloating(x.dtype())) {
    const Wide re(term::Real(x));
    const Wide im(term::Imag(x));
    const Wide excess = re * re + im * im - Wide(level) * Wide(level);
    return below ? term::And(IsPositive(level), excess.IsNegative())
                 : term::Or(IsNegative(level), (Wide::Zero() - excess).IsNegative());
  }
  const Term size = IsComplex(x.dtype()) ? term::Abs(x) : x;
  return below ? term::Less(size, level) : term::Less(level, size);
}

// The level, with the phase of x. Zero counts as positive.
Term AtLevel(const Term& x, const Term& level) {
  if (!IsComplex(x.dtype())) return level;
  const bool is_integer = !IsFloating(x.dtype());
  const Term z = is_integer ? term::Cast(x, DType::kComplex128) : x;
  const Term unit = term::Select(term::IsZero(z), term::Number(1, z), term::Div(z, term::Abs(z)));
  Term scaled = term::Mul(unit, term::Cast(level, PartOf(z.dtype())));
  if (!is_integer) return scaled;
  const auto nearest = [](const Term& part) { return term::Round(part, term::Rounding::kEven); };
  return term::Cast(term::Complex(nearest(term::Real(scaled)), nearest(term::Imag(scaled))),
                    x.dtype());
}

absl::StatusOr<Value> ExpandThreshold(const OpCall& call) {
  if (IsComplex(call.input(1).dtype())) return Invalid("the level must be real, but is complex");
  // A value for complex integers can only be written as a pair of floats.
  const bool is_pair =
      call.input_count() == 3 && call.IsNumber(2) && IsComplex(call.input(2).dtype());
  const DType dtype =
      is_pair && IsComplex(call.input().dtype()) ? call.input().dtype() : call.CommonType();
  const bool below = call.Text("compare") == "less";
  return Elementwise(call, {dtype, PartOf(dtype), dtype}, [&](const Terms& x) {
    return term::Select(IsBeyond(x[0], x[1], below), x.size() == 3 ? x[2] : AtLevel(x[0], x[1]),
                        x[0]);
  });
}

absl::Status CheckRealSignal(const OpCall& call) {
  if (call.input().rank() > 0 && !IsComplex(call.CommonType())) return absl::OkStatus();
  return Invalid("the op takes real signals with at least one axis, not ",
                 ToString(TensorType{call.CommonType(), call.input().shape()}));
}

// No reduction has 2^31 terms, so 32 bits hold twice their number.
Fold Count(std::function<Term(const Terms&)> count) {
  Fold fold = Fold::Sum(DType::kUint32);
  fold.term = [count = std::move(count)](const Terms& x) {
    return Terms{term::Cast(count(x), DType::kUint32)};
  };
  fold.finish = [](const Terms& total) { return term::Cast(total[0], DType::kInt64); };
  return fold;
}

absl::StatusOr<Value> ExpandCountInRange(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckRealSignal(call));
  DType dtype = call.CommonType();
  for (const int i : {1, 2}) {
    if (call.IsNumber(i) && !call.NumberAs(i, dtype).ok())
      dtype = Promote(dtype, call.input(i).dtype());
  }
  WK_ASSIGN_OR_RETURN(const Value inside,
                      Elementwise(call, {dtype, dtype, dtype}, [](const Terms& x) {
                        return term::And(term::Less(x[1], x[0]), term::Less(x[0], x[2]));
                      }));
  return Reduce({inside}, {LastAxis(inside)}, Count([](const Terms& x) { return x[0]; }));
}

absl::StatusOr<Value> ExpandZeroCrossings(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckRealSignal(call));
  const std::string kind = call.Text("kind");
  Fold fold = Count([&](const Terms& x) {
    const Term turns_negative = term::BitXor(IsNegative(x[0]), IsNegative(x[1]));
    const Term turns_positive = term::BitXor(IsPositive(x[0]), IsPositive(x[1]));
    if (kind == "xor") return turns_negative;
    if (kind == "product") return term::And(turns_negative, turns_positive);
    return term::Add(term::Cast(turns_negative, DType::kUint32),
                     term::Cast(turns_positive, DType::kUint32));
  });
  if (kind == "sign") {
    fold.finish = [](const Terms& halves) {
      const Term count = term::Cast(halves[0], DType::kFloat64);
      return term::Mul(count, term::Number(0.5, count));
    };
  }
  const Value x = call.input();
  const int axis = LastAxis(x);
  const int64_t pairs = std::max<int64_t>(x.size(axis) - 1, 0);
  return Reduce({Sliced(x, axis, 0, pairs), Sliced(x, axis, 1, pairs)}, {axis}, fold);
}

}  // namespace

std::vector<OpDef> ThresholdOps() {
  const AttrDef compare = {"compare",
                           AttrKind::kChoice,
                           "Which elements change: those less or greater than the level.",
                           "less",
                           {"less", "greater"}};
  return {
      {"threshold",
       "Elements beyond the level become the level. Complex ones are compared by magnitude, and "
       "keep their phase.",
       {"x", "level"},
       {compare},
       ExpandThreshold},
      {"threshold_value",
       "Elements beyond the level become the value. Complex ones are compared by magnitude.",
       {"x", "level", "value"},
       {compare},
       ExpandThreshold},
      {"count_in_range",
       "How many elements on the last axis are strictly between the bounds, as int64.",
       {"x", "lower", "upper"},
       {},
       ExpandCountInRange},
      {"zero_crossings",
       "How often the sign changes along the last axis.",
       {"x"},
       {{"kind",
         AttrKind::kChoice,
         "product counts neighbours whose product is negative, and xor those of which just one is "
         "negative, as int64. sign sums half the change in the sign, which is -1, 0 or 1, as "
         "float64.",
         "product",
         {"product", "xor", "sign"}}},
       ExpandZeroCrossings},
  };
}

Operand Threshold(const Arg& x, const Arg& level, const std::string& compare) {
  return Build("threshold", {x, level}, {{"compare", compare}});
}
Operand ThresholdValue(const Arg& x, const Arg& level, const Arg& value,
                       const std::string& compare) {
  return Build("threshold_value", {x, level, value}, {{"compare", compare}});
}
Operand CountInRange(const Arg& x, const Arg& lower, const Arg& upper) {
  return Build("count_in_range", {x, lower, upper});
}
Operand ZeroCrossings(const Arg& x, const std::string& kind) {
  return Build("zero_crossings", {x}, {{"kind", kind}});
}

}  // namespace wavekiln

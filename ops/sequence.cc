#include "wavekiln/ops/sequence.h"

#include <cmath>

#include "wavekiln/ops/algebra.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

// One value for each signal, at each of its samples.
Value Spread(const Value& values, const Shape& shape) {
  return Broadcast(Reshaped(values, WithLast(shape, {1})), shape);
}

Value Differences(const Value& x) {
  const int64_t count = std::max<int64_t>(LengthOf(x) - 1, 0);
  return Map(
      {Sliced(x, LastAxis(x), 1, count), Sliced(x, LastAxis(x), 0, count)}, [](const Terms& t) {
        return t[0].dtype() == DType::kBool ? term::BitXor(t[0], t[1]) : term::Sub(t[0], t[1]);
      });
}

absl::StatusOr<Value> ExpandDiff(const OpCall& call, Value x) {
  constexpr int64_t kMostOrder = 1000;
  if (call.Integer("n") > kMostOrder)
    return PastLimit("n is ", call.Integer("n"), ", but the limit is ", kMostOrder);
  for (int64_t i = 0; i < call.Integer("n"); ++i) x = Differences(x);
  return x;
}

// Whole periods are counted, so rounding does not add up.
absl::StatusOr<Value> ExpandUnwrap(const OpCall& call, const Value& given) {
  const double period = call.Number("period");
  if (period <= 0) return Invalid("period must be positive, not ", period);
  if (IsComplex(given.dtype()))
    return Invalid("the input must be real, but is ", Name(given.dtype()), "; take its angle");
  const Value x = CastTo(given, Inexact(given.dtype()));
  if (LengthOf(x) < 2) return x;
  const double least = call.Has("discont") ? call.Number("discont") : 0;
  const Value jumps = Map(Differences(x), [&](const Term& step) {
    const Term size = term::Abs(step);
    const Term nearest =
        term::Round(term::Div(size, term::Number(period, size)), term::Rounding::kAway);
    // A step of just half a period is left alone, as is any other tie.
    const Term is_tie = term::Equal(
        term::Mul(term::Sub(nearest, term::Number(0.5, size)), term::Number(period, size)), size);
    const Term count = term::Sub(nearest, term::Cast(is_tie, size.dtype()));
    return term::Select(
        term::Less(size, term::Number(least, size)), term::Number(0, size),
        term::Select(term::Less(step, term::Number(0, size)), count, term::Neg(count)));
  });
  const Value turns = Scan({Padded(jumps, LastAxis(x), 1, 0)}, LastAxis(x), Fold::Sum(x.dtype()));
  return Map({x, turns}, [&](const Terms& t) {
    return term::Add(t[0], term::Mul(t[1], term::Number(period, t[1])));
  });
}

// A turn is 2^64, so that a phase wraps as an integer does.
Term AngleOf(const Term& phase, DType part) {
  const Term turns = term::Cast(phase, part);
  return term::Mul(turns, term::Number(std::ldexp(std::numbers::pi, -63), turns));
}

Term Oscillator(const Term& angle) { return term::Complex(term::Cos(angle), term::Sin(angle)); }

Value AsComplex(const Value& x) { return CastTo(x, *ComplexOf(PartOf(Inexact(x.dtype())))); }

// The last axis of `frequency`, if it has one, has a value for each `hold` samples.
Value Mixed(const Value& x, const Value& frequency, double fs, int64_t hold) {
  const Value each = Map(CastTo(frequency, Inexact(frequency.dtype())), [&](const Term& f) {
    const Term turns = term::Div(f, term::Number(fs, f));
    const Term least = term::Sub(turns, term::Round(turns, term::Rounding::kEven));
    return term::ShiftLeft(term::Cast(term::Mul(least, term::Number(0x1p63, f)), DType::kInt64), 1);
  });
  const auto sums_before = [&](const Value& values) {
    const Value held = values.rank() > 0 ? values : WithUnitAxis(values, 0);
    const Value steps = ViewedAlong(held, LastAxis(held), LengthOf(x), [&](const Index& n) {
      return Min(n / hold, LengthOf(held) - 1);
    });
    return Scan({steps}, LastAxis(steps), Fold::Sum(steps.dtype())) - steps;
  };
  const DType part = PartOf(x.dtype());
  const Value angles = sums_before(CastTo(frequency, part) * (2 * std::numbers::pi / fs));
  return Times(x, Map({sums_before(each), angles}, [&](const Terms& t) {
                 return Oscillator(term::StandIn(AngleOf(t[0], part), t[1]));
               }));
}

absl::StatusOr<Value> ExpandFrequencyShift(const OpCall& call, const Value& given) {
  const double fs = call.Number("fs");
  if (fs <= 0) return Invalid("fs must be positive, not ", fs);
  const Value x = AsComplex(given);
  if (const std::optional<Value> control = call.Control("frequency"))
    return Mixed(x, *control, fs, 1);
  const long double turns = static_cast<long double>(std::fmod(call.Number("frequency"), fs)) / fs;
  const auto step = static_cast<uint64_t>(static_cast<__int128>(std::round(std::ldexp(turns, 64))));
  if (step == 0) return x;
  return Times(x, Map(call.builder().Iota(LengthOf(x)), [&](const Term& n) {
                 return Oscillator(AngleOf(term::Mul(n, Term::Literal({step}, DType::kInt64)),
                                           PartOf(x.dtype())));
               }));
}

absl::StatusOr<Value> ExpandMix(const OpCall& call) {
  if (call.Number("fs") <= 0) return Invalid("fs must be positive, not ", call.Number("fs"));
  const Value x = AsComplex(call.input(0));
  const Value frequency = call.input(1);
  if (x.rank() == 0) return CheckHasSamples(x);
  if (IsComplex(frequency.dtype()))
    return Invalid("the frequency must be real, but is ", Name(frequency.dtype()));
  const int64_t hold = call.Integer("hold");
  Shape lines = frequency.rank() > 0 ? frequency.shape() : Shape{1};
  if (const int64_t count = std::exchange(lines.back(), 1);
      count != 1 && count != CeilDiv(LengthOf(x), hold))
    return Invalid("the frequency has ", count, " values, but ", LengthOf(x), " samples need 1 or ",
                   CeilDiv(LengthOf(x), hold));
  WK_ASSIGN_OR_RETURN(const Shape shape, BroadcastShapes(x.shape(), lines));
  WK_RETURN_IF_ERROR(CheckShape(shape));
  return Mixed(Broadcast(x, shape), frequency, call.Number("fs"), hold);
}

absl::StatusOr<Value> ExpandShrink(const OpCall& call, const Value& given) {
  const Value x = CastTo(given, Inexact(given.dtype()));
  const int64_t run = CeilDiv(LengthOf(x), call.Integer("size"));
  if (run <= 1) return x;
  WK_ASSIGN_OR_RETURN(const Value runs, CheckedFrames(x, LastAxis(x), run, run));
  return Reduce({runs}, {LastAxis(runs)}, Fold::Mean(x.dtype(), run));
}

absl::StatusOr<Value> ExpandCfarNoise(const OpCall& call, const Value& given) {
  const int64_t guard = call.Integer("guard");
  const int64_t train = call.Integer("train");
  if (LengthOf(given) < 2 * guard + 2)
    return Invalid("with guard ", guard, ", some of the ", LengthOf(given),
                   " cells have no others to average");
  const int64_t length = LengthOf(given);
  const int64_t apart = train + 2 * guard + 1;
  WK_RETURN_IF_ERROR(CheckShape(WithLast(given.shape(), {length + apart, train})));
  // The window after one cell is the window before another.
  const auto sums = [&](const Value& x) {
    const int last = LastAxis(x);
    const Value windows =
        Reduce({Framed(Padded(x, last, guard + train, guard + train), last, train, 1)}, {last + 1},
               Fold::Sum(x.dtype()));
    return Map({Sliced(windows, last, 0, length), Sliced(windows, last, apart, length)},
               [](const Terms& t) { return term::Add(t[0], t[1]); });
  };
  const Value x = CastTo(given, Inexact(given.dtype()));
  const Value counts =
      sums(call.builder().Fill(Term::Literal(Scalar::Float(1), PartOf(x.dtype())), {LengthOf(x)}));
  return Map({sums(x), Broadcast(counts, x.shape())},
             [](const Terms& t) { return term::Div(t[0], t[1]); });
}

absl::StatusOr<Value> ExpandPositions(const OpCall& call, const Value& x) {
  return Reshaped(call.builder().Iota(LengthOf(x)), WithLast(Shape(x.rank(), 1), {LengthOf(x)}));
}

}  // namespace

absl::StatusOr<Value> Detrended(const Value& x, const std::string& kind) {
  if (kind == "none" || x.elements() == 0) return x;
  const int64_t n = LengthOf(x);
  const Value level = x - Spread(Reduce({x}, {LastAxis(x)}, Fold::Mean(x.dtype(), n)), x.shape());
  if (kind == "constant" || n == 1) return level;

  // A ramp with a mean of 0 and a length of 1.
  WK_RETURN_IF_ERROR(CheckTableSize({n}));
  const auto count = static_cast<double>(n);
  std::vector<double> values(n);
  for (int64_t i = 0; i < n; ++i)
    values[i] =
        (static_cast<double>(i) - (count - 1) / 2) / std::sqrt(count * (count * count - 1) / 12);
  WK_ASSIGN_OR_RETURN(const Value ramp, FloatTable(x.builder(), values, {PartOf(x.dtype()), {n}}));
  return level - Times(Spread(Dot(x, ramp), x.shape()), ramp);
}

std::vector<OpDef> SequenceOps() {
  using enum AttrKind;
  return {
      AxisOp("detrend", "Subtracts the mean or the least-squares line, as scipy.signal.detrend.",
             {{"type", kChoice, "What is subtracted.", "linear", {"linear", "constant"}}},
             [](const OpCall& call, const Value& x) {
               return Detrended(CastTo(x, Inexact(x.dtype())), call.Text("type"));
             }),
      AxisOp("diff", "The differences between neighbours, as numpy.diff.",
             {{"n", kSize, "How many times, up to 1000.", 1}}, ExpandDiff),
      AxisOp("unwrap", "Removes jumps of whole periods, as numpy.unwrap. The result is floating.",
             {{"discont", kNumber, "Smaller steps are left alone. Default: half the period."},
              {"period", kNumber, "The size of a jump.", 2 * std::numbers::pi}},
             ExpandUnwrap),
      AxisOp("frequency_shift",
             "Multiplies sample n by exp(2 pi i n frequency / fs). The phase is counted in 64-bit "
             "integers.",
             {Required({.name = "frequency",
                        .kind = kNumber,
                        .doc = "May be negative.",
                        .may_change = true}),
              {"fs", kNumber, "The sample rate.", 1}},
             ExpandFrequencyShift),
      {"mix",
       "As frequency_shift along the last axis, by a frequency that may change from sample to "
       "sample. "
       "The phase never jumps. Other axes broadcast.",
       {"x", "frequency"},
       {{"fs", kNumber, "The sample rate.", 1},
        {"hold", kLength, "For how many samples each value of the frequency lasts.", 1}},
       ExpandMix},
      AxisOp("shrink", "The means of equal runs of samples. A partial last run is dropped.",
             {Required({"size", kLength, "The most means that there may be."})}, ExpandShrink),
      AxisOp("cfar_noise",
             "For CFAR detection: the mean of the cells on both sides of each, or near an end of "
             "those that exist.",
             {Required({"guard", kSize, "Cells to skip on each side."}),
              Required({"train", kLength, "Cells to average on each side."})},
             ExpandCfarNoise),
      AxisOp("positions",
             "0, 1, 2, ... along one of x's axes, as int64. The other axes have size 1.", {},
             ExpandPositions),
  };
}

Operand Detrend(const Arg& x, const std::string& type, int64_t axis) {
  return Build("detrend", {x}, {{"type", type}, {"axis", axis}});
}
Operand Diff(const Arg& x, int64_t n, int64_t axis) {
  return Build("diff", {x}, {{"n", n}, {"axis", axis}});
}
Operand Unwrap(const Arg& x, const UnwrapOptions& options) {
  Attrs attrs = {{"period", options.period}, {"axis", options.axis}};
  SetIfGiven(attrs, "discont", options.discont);
  return Build("unwrap", {x}, std::move(attrs));
}
Operand FrequencyShift(const Arg& x, double frequency, double fs, int64_t axis) {
  return Build("frequency_shift", {x}, {{"frequency", frequency}, {"fs", fs}, {"axis", axis}});
}
Operand Mix(const Arg& x, const Arg& frequency, double fs, int64_t hold) {
  return Build("mix", {x, frequency}, {{"fs", fs}, {"hold", hold}});
}
Operand Shrink(const Arg& x, int64_t size, int64_t axis) {
  return Build("shrink", {x}, {{"size", size}, {"axis", axis}});
}
Operand CfarNoise(const Arg& x, int64_t guard, int64_t train, int64_t axis) {
  return Build("cfar_noise", {x}, {{"guard", guard}, {"train", train}, {"axis", axis}});
}
Operand Positions(const Arg& x, int64_t axis) { return Build("positions", {x}, {{"axis", axis}}); }

}  // namespace wavekiln

#include "wavekiln/ops/feedback.h"

#include <cmath>

#include "wavekiln/graph/loops.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

using std::numbers::pi;
using term::Add;
using term::Mul;
using term::Number;
using term::Select;
using term::Sub;

Term Scale(const Term& x, double factor) { return Mul(x, Number(factor, term::Real(x))); }
Term Clipped(const Term& x, double low, double high) {
  return term::Min(term::Max(x, Number(low, x)), Number(high, x));
}
Term IsFinite(const Term& x) {
  const Term size =
      IsComplex(x.dtype()) ? Add(term::Abs(term::Real(x)), term::Abs(term::Imag(x))) : term::Abs(x);
  return term::Less(size, Number(INFINITY, size));
}
Value Floats(const Value& x) { return CastTo(x, Inexact(x.dtype())); }

// A state for each line of x.
Value Starting(const Value& x, double value, DType dtype, const Shape& item = {}) {
  return x.builder().Fill(Term::Literal(Scalar::Float(value), dtype), WithLast(x.shape(), item));
}

// `count` maps of the same values.
Values Maps(const Values& inputs, size_t count, absl::FunctionRef<Terms(const Terms&)> function) {
  Values results;
  while (results.size() < count)
    results.push_back(Map(inputs, [&](const Terms& t) { return function(t)[results.size()]; }));
  return results;
}

// Real states, each as it is before each sample of x.
absl::StatusOr<Values> StatesBefore(
    const Value& x, const std::vector<double>& first,
    absl::FunctionRef<Terms(const Terms& states, const Term& sample)> next) {
  LoopInputs inputs = {.streams = {x}};
  for (const double value : first) inputs.states.push_back(Starting(x, value, PartOf(x.dtype())));
  WK_ASSIGN_OR_RETURN(
      const Values traces,
      Looped(x.builder(), inputs, x.shape(), [&](const LoopInputs& item, ProgramBuilder&) {
        Values results = Maps(item.All(), first.size(), [&](const Terms& t) {
          Terms states = next(t, t.back());
          for (size_t i = 0; i < states.size(); ++i)
            states[i] = Select(IsFinite(t.back()), states[i], t[i]);
          return states;
        });
        results.insert(results.end(), item.states.begin(), item.states.end());
        return results;
      }));
  return Values(traces.begin() + std::ssize(first), traces.end());
}

absl::Status CheckPositive(const OpCall& call, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (call.Number(name) <= 0) return Invalid(name, " must be positive, not ", call.Number(name));
  }
  return absl::OkStatus();
}

absl::StatusOr<Value> ExpandAgc(const OpCall& call, const Value& given) {
  WK_RETURN_IF_ERROR(CheckPositive(call, {"rate", "reference", "gain", "max_gain"}));
  const Value x = Floats(given);
  const double rate = call.Number("rate");
  const double reference = call.Number("reference");
  WK_ASSIGN_OR_RETURN(
      const Values gains,
      StatesBefore(
          Map(x, term::Abs), {call.Number("gain")}, [&](const Terms& state, const Term& size) {
            const Term& gain = state[0];
            const Term lack = Sub(Number(reference, gain), Mul(size, term::Abs(gain)));
            const Term change =
                call.Text("law") == "linear"
                    ? Scale(lack, rate)
                    : Mul(gain, term::Max(Scale(lack, rate / reference), Number(-0.5, gain)));
            return Terms{term::Min(Add(gain, change), Number(call.Number("max_gain"), gain))};
          }));
  return call.Text("result") == "gain" ? gains[0] : Times(x, gains[0]);
}

// What a loop of the second order adds to its phase and to its frequency, for an error of 1.
struct Gains {
  Gains(double bandwidth, double damping)
      : phase(4 * damping * bandwidth / (1 + 2 * damping * bandwidth + bandwidth * bandwidth)),
        frequency(phase * bandwidth / damping) {}

  double phase;
  double frequency;
};

Term Wrapped(const Term& angle) {
  return Sub(angle, Scale(term::Round(Scale(angle, 0.5 / pi), term::Rounding::kEven), 2 * pi));
}
Term Turn(const Term& angle) { return term::Complex(term::Cos(angle), term::Sin(angle)); }

// `error_of` gets an element of `seen`, and the loop's phase.
absl::StatusOr<Value> FollowCarrier(const OpCall& call, const Value& x, const Value& seen,
                                    double usual_limit,
                                    absl::FunctionRef<Term(const Term&, const Term&)> error_of) {
  WK_RETURN_IF_ERROR(CheckPositive(call, {"bandwidth", "damping", "fs"}));
  const double radians = 2 * pi / call.Number("fs");
  const double low =
      call.Has("min_frequency") ? call.Number("min_frequency") * radians : -usual_limit;
  const double high =
      call.Has("max_frequency") ? call.Number("max_frequency") * radians : usual_limit;
  if (low > high) return Invalid("min_frequency is above max_frequency");
  const Gains gains(call.Number("bandwidth") * radians, call.Number("damping"));
  WK_ASSIGN_OR_RETURN(
      const Values states,
      StatesBefore(seen, {0, call.Number("frequency") * radians},
                   [&](const Terms& state, const Term& sample) {
                     const Term error = error_of(sample, state[0]);
                     const Term frequency = Add(state[1], Scale(error, gains.frequency));
                     const Term phase =
                         Add(Add(state[0], state[1]), Scale(error, gains.phase + gains.frequency));
                     return Terms{Wrapped(phase), Clipped(frequency, low, high)};
                   }));
  const std::string result = call.Text("result");
  if (result == "phase") return states[0];
  if (result == "frequency") return Scaled(states[1], 1 / radians);
  if (result == "carrier") return Map(states[0], Turn);
  return Map({x, states[0]}, [](const Terms& t) { return Mul(t[0], term::Conj(Turn(t[1]))); });
}

absl::StatusOr<Value> ComplexFloats(const Value& x) {
  if (IsComplex(x.dtype())) return Floats(x);
  return Invalid("the input must be complex, but is ", Name(x.dtype()),
                 "; take its hilbert, or shift and filter it");
}

absl::StatusOr<Value> ExpandPll(const OpCall& call, const Value& given) {
  WK_ASSIGN_OR_RETURN(const Value x, ComplexFloats(given));
  return FollowCarrier(call, x, Map(x, term::Angle), pi, [](const Term& angle, const Term& phase) {
    return Wrapped(Sub(angle, phase));
  });
}

absl::StatusOr<Value> ExpandCostas(const OpCall& call, const Value& given) {
  const int64_t order = call.Integer("order");
  if (order != 2 && order != 4 && order != 8)
    return Invalid("order must be 2, 4 or 8, not ", order);
  WK_ASSIGN_OR_RETURN(const Value x, ComplexFloats(given));
  return FollowCarrier(call, x, x, 1, [&](const Term& sample, const Term& phase) {
    const Term z = Mul(sample, term::Conj(Turn(phase)));
    const Term i = term::Real(z);
    const Term q = term::Imag(z);
    if (order == 2) return Clipped(Mul(i, q), -1, 1);
    const Term ahead = Select(term::Less(Number(0, i), i), q, term::Neg(q));
    const Term behind = Select(term::Less(Number(0, q), q), i, term::Neg(i));
    if (order == 4) return Clipped(Sub(ahead, behind), -1, 1);
    const double tangent = std::tan(pi / 8);
    return Clipped(Select(term::Less(term::Abs(i), term::Abs(q)),
                          Sub(Scale(ahead, tangent), behind), Sub(ahead, Scale(behind, tangent))),
                   -1, 1);
  });
}

// The cubic through the four samples around each of `places`, which count from the second sample.
Value Interpolate(const Value& samples, const Value& places) {
  ProgramBuilder& builder = samples.builder();
  const Shape terms = {places.size(0), 4};
  const Coords at = AxesOf(terms);
  const int64_t starts = samples.size(0) - 3;
  const Value below = CastTo(places, DType::kInt32);
  const Value around =
      builder.Add(prim::View{{Index::Variable(2, starts) + at[1]}, {}, Coords{at[0]}, starts},
                  {samples, below}, {samples.dtype(), terms});
  const Value beyond = Map(
      {places, below}, [](const Terms& t) { return Sub(t[0], term::Cast(t[1], t[0].dtype())); });
  Values parts = {Broadcast(WithUnitAxis(beyond, 1), terms)};
  // Lagrange's weights, from the third power down.
  for (const std::vector<double>& row : {std::vector{-1 / 6.0, 0.5, -0.5, 1 / 6.0},
                                         {0.5, -1, 0.5, 0},
                                         {-1 / 3.0, -0.5, 1, -1 / 6.0},
                                         {0, 1, 0, 0}})
    parts.push_back(Broadcast(TableOf(builder, row, {places.dtype(), {4}}), terms));
  return Dot(around, Map(parts, [](const Terms& t) {
               return Add(Mul(Add(Mul(Add(Mul(t[1], t[0]), t[2]), t[0]), t[3]), t[0]), t[4]);
             }));
}

// Each step is a slot of a little less than a symbol, so it holds one or none. Its states are the
// time of the next symbol from the slot's start, how far the period is from `sps`, and the last
// symbol.
absl::StatusOr<Value> SlotsOf(const OpCall& call, const Value& x) {
  const double sps = call.Number("sps");
  const double most = call.Number("max_deviation") * sps;
  const auto hop = static_cast<int64_t>(0.85 * sps);
  const auto back = static_cast<int64_t>(std::ceil(sps / 2));
  const int64_t count = CeilDiv(LengthOf(x), hop);
  const Value windows = Framed(Excerpt(x, LastAxis(x), -back - 1, count * hop + back + 3),
                               LastAxis(x), hop + back + 3, hop);
  const Gains gains(call.Number("bandwidth"), call.Number("damping"));
  const DType part = PartOf(x.dtype());
  const auto step = [&](const LoopInputs& item, ProgramBuilder& builder) {
    const Value offsets = TableOf(
        builder, {static_cast<double>(back), static_cast<double>(back) - sps / 2}, {part, {2}});
    const Value both =
        Interpolate(item.streams[0], Map({Broadcast(item.states[0], {2}), offsets},
                                         [](const Terms& t) { return Add(t[0], t[1]); }));
    Values seen = item.states;
    for (const int i : {0, 1}) seen.push_back(Reshaped(Sliced(both, 0, i, 1), {}));
    return Maps(seen, 4, [&](const Terms& t) {
      const auto& [time, deviation, last, symbol, between] = std::tie(t[0], t[1], t[2], t[3], t[4]);
      const Term is_due = term::Less(time, Number(static_cast<double>(hop), time));
      const Term gardner = term::Real(Mul(Sub(last, symbol), term::Conj(between)));
      const Term error =
          Select(term::And(is_due, IsFinite(gardner)), Clipped(gardner, -2, 2), Number(0, time));
      const Term next = Clipped(Add(deviation, Scale(error, gains.frequency * sps)), -most, most);
      // The slot has gone by.
      const Term wait = Add(Add(next, Scale(error, gains.phase * sps)),
                            Number(sps - static_cast<double>(hop), time));
      return Terms{
          Add(time, Select(is_due, Clipped(wait, 0, sps), Number(-static_cast<double>(hop), time))),
          next, Select(is_due, symbol, last), Select(is_due, symbol, Number(NAN, symbol))};
    });
  };
  WK_ASSIGN_OR_RETURN(
      const Values traces,
      Looped(x.builder(),
             {{Starting(x, 0, part), Starting(x, 0, part), Starting(x, 0, x.dtype())}, {windows}},
             WithLast(x.shape(), {count}), step));
  return traces.back();
}

absl::StatusOr<Value> ExpandSymbolSync(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckPositive(call, {"bandwidth", "damping"}));
  if (call.Number("sps") < 2 || call.Number("sps") > 4096)
    return Invalid("sps must be from 2 to 4096, not ", call.Number("sps"));
  if (call.Number("max_deviation") < 0 || call.Number("max_deviation") > 0.1)
    return Invalid("max_deviation must be from 0 to 0.1, not ", call.Number("max_deviation"));
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  const Value x = Floats(MovedAxis(call.input(), axis, LastAxis(call.input())));
  WK_RETURN_IF_ERROR(CheckHasSamples(x));
  WK_ASSIGN_OR_RETURN(Value slots, SlotsOf(call, x));
  const Value is_symbol = Map(slots, [](const Term& slot) { return term::Not(term::IsNan(slot)); });
  if (call.Text("result") == "count")
    return Reduce({is_symbol}, {LastAxis(x)}, Fold::Sum(DType::kInt64));
  if (call.Text("result") == "symbols") {
    WK_ASSIGN_OR_RETURN(slots, Compressed(is_symbol, slots, LengthOf(slots)));
  }
  return MovedAxis(slots, LastAxis(x), axis);
}

// The states are the weights, and the samples that they met last, the latest first.
absl::StatusOr<Value> ExpandLms(const OpCall& call, bool is_normalized) {
  constexpr int64_t kMostTaps = 1 << 16;
  const int64_t taps = call.Integer("taps");
  if (taps > kMostTaps) return PastLimit("taps is ", taps, ", but the limit is ", kMostTaps);
  WK_ASSIGN_OR_RETURN(const Values signals, SignalInputs(call));
  const DType dtype = Inexact(call.CommonType());
  const Value x = CastTo(signals[0], dtype);
  WK_RETURN_IF_ERROR(CheckHasSamples(x));
  const auto step = [&](const LoopInputs& item, ProgramBuilder&) {
    const Value& weights = item.states[0];
    const Value sample =
        Map(item.streams[0], [](const Term& t) { return Select(IsFinite(t), t, Number(0, t)); });
    const Value line = Joined({WithUnitAxis(sample, 0), Sliced(item.states[1], 0, 0, taps - 1)}, 0);
    Values seen = {item.streams[0], item.streams[1], Dot(line, weights)};
    if (is_normalized)
      seen.push_back(Reduce({Map(line, term::Abs2)}, {0}, Fold::Sum(PartOf(dtype))));
    const Values found = Maps(seen, 3, [&](const Terms& t) {
      const Term estimate = Select(IsFinite(t[0]), t[2], Number(NAN, t[2]));
      const Term error = Sub(t[1], estimate);
      Term change = Scale(error, call.Number("mu"));
      if (is_normalized)
        change = term::Div(change, Add(t[3], Number(call.Number("epsilon"), t[3])));
      return Terms{estimate, error, Select(IsFinite(change), change, Number(0, change))};
    });
    const Value next = Map({weights, Broadcast(found[2], {taps}), line},
                           [](const Terms& t) { return Add(t[0], Mul(t[1], term::Conj(t[2]))); });
    return Values{next, line, found[0], found[1]};
  };
  const Value zeros = Starting(x, 0, dtype, {taps});
  WK_ASSIGN_OR_RETURN(
      const Values traces,
      Looped(x.builder(), {{zeros, zeros}, {x, CastTo(signals[1], dtype)}}, x.shape(), step));
  if (call.Text("result") != "weights") return traces[call.Text("result") == "estimate" ? 2 : 3];
  return Reshaped(Sliced(traces[0], LastAxis(x), LengthOf(x) - 1, 1), zeros.shape());
}

AttrDef ResultAttr(std::string doc, std::vector<std::string> choices) {
  return {"result", AttrKind::kChoice, std::move(doc), choices[0], choices};
}

std::vector<AttrDef> CarrierAttrs(std::vector<AttrDef> own, const char* usual_limit,
                                  std::vector<std::string> results) {
  using enum AttrKind;
  own.insert(own.begin(), Required({"bandwidth", kNumber,
                                    "Of the loop, in the units of fs. GNU Radio's loop_bw."}));
  own.insert(
      own.end(),
      {{"frequency", kNumber, "The one that it starts at.", 0},
       {"min_frequency", kNumber, absl::StrCat("Default: minus ", usual_limit, ".")},
       {"max_frequency", kNumber, absl::StrCat("Default: ", usual_limit, ".")},
       {"damping", kNumber, "Of the loop.", CarrierOptions().damping},
       {"fs", kNumber, "The sample rate. With the default, frequencies are in radians a sample.",
        CarrierOptions().fs},
       ResultAttr("The oscillator; x with that taken out; its angle; or its frequency.",
                  std::move(results))});
  return own;
}

std::vector<AttrDef> LmsAttrs(std::vector<AttrDef> more = {}) {
  more.insert(
      more.begin(),
      {Required({"taps", AttrKind::kLength, "The filter's length, up to 65536."}),
       Required({"mu", AttrKind::kNumber, "The size of a step."}),
       ResultAttr("x filtered; desired less that; or the last weights, as taps for convolve.",
                  {"estimate", "error", "weights"})});
  return more;
}

Attrs AttrsOf(double bandwidth, const CarrierOptions& options) {
  Attrs attrs = {{"bandwidth", bandwidth},
                 {"frequency", options.frequency},
                 {"damping", options.damping},
                 {"fs", options.fs},
                 {"axis", options.axis}};
  SetIfGiven(attrs, "min_frequency", options.min_frequency);
  SetIfGiven(attrs, "max_frequency", options.max_frequency);
  SetIfGiven(attrs, "result", options.result);
  return attrs;
}

}  // namespace

std::vector<OpDef> FeedbackOps() {
  using enum AttrKind;
  const AgcOptions agc;
  const SymbolSyncOptions sync;
  return {
      AxisOp(
          "agc", "Automatic gain control, as GNU Radio's agc_cc and agc_ff.",
          {{"rate", kNumber, "The share of the error that each sample adds to the gain.", agc.rate},
           {"reference", kNumber, "The magnitude that is wanted.", agc.reference},
           {"gain", kNumber, "The one that it starts with.", agc.gain},
           {"max_gain", kNumber, "The most that it may reach.", agc.max_gain},
           {"law",
            kChoice,
            "With exponential, the gain changes in proportion to itself, so it settles in about 1 "
            "/ rate samples at any level.",
            agc.law,
            {"linear", "exponential"}},
           ResultAttr("x times the gain, or the gain.", {"signal", "gain"})},
          ExpandAgc),
      AxisOp("pll",
             "A phase-locked loop on a complex carrier, as GNU Radio's pll_refout_cc, "
             "pll_carriertracking_cc and pll_freqdet_cf.",
             CarrierAttrs({}, "fs / 2", {"carrier", "baseband", "phase", "frequency"}), ExpandPll),
      AxisOp("costas",
             "Locks to the carrier of PSK with a magnitude near 1, as GNU Radio's costas_loop_cc. "
             "QPSK settles on the diagonals.",
             CarrierAttrs({Required({"order", kInteger, "2, 4 or 8 points."})}, "a radian a sample",
                          {"baseband", "carrier", "phase", "frequency"}),
             ExpandCostas),
      {"symbol_sync",
       "Finds the symbols' clock by Gardner's detector, and samples x there with a cubic. x has "
       "been through its matched filter, and has a magnitude near 1. There is a slot for each "
       "floor(0.85 sps) samples, and so many is the capacity.",
       {"x"},
       {Required({"sps", kNumber, "Samples for each symbol, 2 or more. It need not be whole."}),
        {"bandwidth", kNumber, "Of the loop, in radians a symbol.", sync.bandwidth},
        {"damping", kNumber, "Of the loop.", sync.damping},
        {"max_deviation", kNumber, "How far the clock may be off, in proportion; up to 0.1.",
         sync.max_deviation},
        ResultAttr("The symbols and then zeros; how many there are; or each in its slot, with NaN "
                   "in the empty ones. Only slots come live.",
                   {"symbols", "count", "slots"}),
        AxisAttr()},
       ExpandSymbolSync},
      {"lms",
       "An adaptive filter along the last axis, whose weights start at 0. After each sample they "
       "gain mu * error * conj(x).",
       {"x", "desired"},
       LmsAttrs(),
       [](const OpCall& call) { return ExpandLms(call, false); }},
      {"nlms",
       "As lms, with mu divided by the energy of the samples that the filter holds.",
       {"x", "desired"},
       LmsAttrs({{"epsilon", kNumber, "It is added to that energy.", 1e-6}}),
       [](const OpCall& call) { return ExpandLms(call, true); }},
  };
}

Operand Agc(const Arg& x, const AgcOptions& options) {
  return Build("agc", {x},
               {{"rate", options.rate},
                {"reference", options.reference},
                {"gain", options.gain},
                {"max_gain", options.max_gain},
                {"law", options.law},
                {"result", options.result},
                {"axis", options.axis}});
}
Operand Pll(const Arg& x, double bandwidth, const CarrierOptions& options) {
  return Build("pll", {x}, AttrsOf(bandwidth, options));
}
Operand Costas(const Arg& x, double bandwidth, int64_t order, const CarrierOptions& options) {
  Attrs attrs = AttrsOf(bandwidth, options);
  attrs.emplace("order", order);
  return Build("costas", {x}, std::move(attrs));
}
Operand SymbolSync(const Arg& x, double sps, const SymbolSyncOptions& options) {
  return Build("symbol_sync", {x},
               {{"sps", sps},
                {"bandwidth", options.bandwidth},
                {"damping", options.damping},
                {"max_deviation", options.max_deviation},
                {"result", options.result},
                {"axis", options.axis}});
}
Operand Lms(const Arg& x, const Arg& desired, int64_t taps, double mu, const std::string& result) {
  return Build("lms", {x, desired}, {{"taps", taps}, {"mu", mu}, {"result", result}});
}
Operand Nlms(const Arg& x, const Arg& desired, int64_t taps, double mu, const std::string& result,
             double epsilon) {
  return Build("nlms", {x, desired},
               {{"taps", taps}, {"mu", mu}, {"result", result}, {"epsilon", epsilon}});
}

}  // namespace wavekiln

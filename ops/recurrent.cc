#include "wavekiln/ops/recurrent.h"

#include "wavekiln/graph/loops.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

Value Logistic(const Value& x) { return *Applied("sigmoid", {x}); }
Value Squashed(const Value& x) { return *Applied("tanh", {x}); }

// The inputs are the gates, the weights, the states, and perhaps `extras` vectors of units in a
// row.
absl::StatusOr<Values> Recur(const OpCall& call, int gates, int states, int extras,
                             StepWriter step) {
  const DType dtype = Floating(call.CommonType());
  const Value x = CastTo(call.input(0), dtype);
  const Value weights = CastTo(call.input(1), dtype);
  WK_RETURN_IF_ERROR(CheckReal(x));
  if (x.rank() < 2 || weights.rank() != 2 || weights.size(0) != gates * LengthOf(weights) ||
      LengthOf(x) != weights.size(0))
    return Invalid("the gates must be [..., steps, ", gates, " units] and the weights [", gates,
                   " units, units], but they are ", ToString(x.shape()), " and ",
                   ToString(weights.shape()));
  const Shape extent = WithLast(x.shape(), {});
  LoopInputs inputs = {{}, {x}, {weights}};
  for (int i = 2; i < call.input_count(); ++i) {
    const bool is_state = i < 2 + states;
    WK_ASSIGN_OR_RETURN(const Value value,
                        Applied("broadcast_to", {CastTo(call.input(i), dtype)},
                                {{"shape", is_state ? WithLast(extent, {LengthOf(weights)})
                                                    : Shape{extras * LengthOf(weights)}}}));
    (is_state ? inputs.states : inputs.fixed).push_back(value);
  }
  return Looped(call.builder(), inputs, extent, step);
}

absl::StatusOr<Value> ExpandLstm(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(
      const Values traces, Recur(call, 4, 2, 3, [](const LoopInputs& item, ProgramBuilder&) {
        const int64_t units = item.states[0].elements();
        const Value sums = item.streams[0] + Dot(item.fixed[0], item.states[0]);
        const auto gate = [&](int number, const Value& cell) {
          const Value sum = Sliced(sums, 0, number * units, units);
          return Logistic(item.fixed.size() > 1
                              ? sum + Sliced(item.fixed[1], 0, number * units, units) * cell
                              : sum);
        };
        const Value& old = item.states[1];
        const Value cell =
            gate(2, old) * old + gate(0, old) * Squashed(Sliced(sums, 0, 3 * units, units));
        return Values{gate(1, cell) * Squashed(cell), cell};
      }));
  return traces[call.Text("result") == "hidden" ? 0 : 1];
}

absl::StatusOr<Value> ExpandGru(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(
      const Values traces, Recur(call, 3, 1, 1, [](const LoopInputs& item, ProgramBuilder&) {
        const Value& hidden = item.states[0];
        const int64_t units = hidden.elements();
        const Value gates = Logistic(Sliced(item.streams[0], 0, 0, 2 * units) +
                                     Dot(Sliced(item.fixed[0], 0, 0, 2 * units), hidden));
        const Value update = Sliced(gates, 0, 0, units);
        const Value reset = Sliced(gates, 0, units, units);
        const Value weights = Sliced(item.fixed[0], 0, 2 * units, units);
        const Value recalled = item.fixed.size() > 1
                                   ? reset * (Dot(weights, hidden) + item.fixed[1])
                                   : Dot(weights, reset * hidden);
        return Values{(1 - update) *
                          Squashed(Sliced(item.streams[0], 0, 2 * units, units) + recalled) +
                      update * hidden};
      }));
  return traces[0];
}

}  // namespace

std::vector<OpDef> RecurrentOps() {
  return {WithOptional(
              1, {"lstm",
                  "An LSTM's state after each step, with ONNX's order of gates. gates is [..., "
                  "steps, 4 units], with the input's weights and the bias applied; weights is [4 "
                  "units, units]; hidden and cell are the first states.",
                  {"gates", "weights", "hidden", "cell", "peepholes"},
                  {{"result", AttrKind::kChoice, "Which state.", "hidden", {"hidden", "cell"}}},
                  ExpandLstm}),
          WithOptional(1, {"gru",
                           "A GRU's, in the same way, with 3 gates. With a bias, the reset gate "
                           "acts after the weights and that; else before the weights.",
                           {"gates", "weights", "hidden", "bias"},
                           {},
                           ExpandGru})};
}

Operand Lstm(const Arg& gates, const Arg& weights, const Arg& hidden, const Arg& cell,
             const std::string& result, std::optional<Operand> peepholes) {
  return Build("lstm", AndIfGiven({gates, weights, hidden, cell}, peepholes), {{"result", result}});
}
Operand Gru(const Arg& gates, const Arg& weights, const Arg& hidden, std::optional<Operand> bias) {
  return Build("gru", AndIfGiven({gates, weights, hidden}, bias));
}

}  // namespace wavekiln

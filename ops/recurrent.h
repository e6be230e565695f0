// Recurrent layers, in one direction, with ONNX's order of gates.

#ifndef WAVEKILN_OPS_RECURRENT_H_
#define WAVEKILN_OPS_RECURRENT_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// `gates` is [..., steps, 4 or 3 x units]: each sample times the input weights, plus the bias.
// `weights` is [4 or 3 x units, units], and the first states broadcast to [..., units]. Each gives
// its state after every step.

// `result` is "hidden" or "cell". Peepholes are [3 x units].
Operand Lstm(const Arg& gates, const Arg& weights, const Arg& hidden, const Arg& cell,
             const std::string& result = "hidden", std::optional<Operand> peepholes = {});

// With a `bias` of [units], the reset gate acts after the weights and that, as in PyTorch; else
// before them.
Operand Gru(const Arg& gates, const Arg& weights, const Arg& hidden,
            std::optional<Operand> bias = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_RECURRENT_H_

// Splits a Program that is too large into passes.

#ifndef WAVEKILN_RUNTIME_STREAM_PASSES_H_
#define WAVEKILN_RUNTIME_STREAM_PASSES_H_

#include "wavekiln/runtime/stream/spills.h"

namespace wavekiln {

// `given` marks the values that can be read; inputs are among them. Each key of `results` is a
// value to compute, with the one axis that it may be cut along, if there is such a rule.
//
// A reduction whose every result needs much gets a pass, and later ones read its result. What it
// folds is stored too if they need that. If there are `spills`, more are added as they are needed.
// The passes come in an order in which they can run.
absl::StatusOr<std::vector<Pass>> PlanPasses(const Program& program, const std::vector<bool>& given,
                                             const std::map<ValueId, std::optional<int>>& results,
                                             const Budget& budget,
                                             std::optional<Spills> spills = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_PASSES_H_

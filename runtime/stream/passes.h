// Splits a Program that is too large into passes, and those into patches.

#ifndef WAVEKILN_RUNTIME_STREAM_PASSES_H_
#define WAVEKILN_RUNTIME_STREAM_PASSES_H_

#include "wavekiln/runtime/backends.h"
#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {

struct Budget {
  DeviceLimits limits;
  bool fuse;
  int64_t bytes;
  Choices::Recall recall = {};
};

// The plan, if it fits the budget together with what VkFFT may add. The error names a node.
absl::StatusOr<Plan> PlanWithin(const Program& program, const Budget& budget);

// The same for a patch away from the ends, with its carries.
absl::StatusOr<Plan> PlanOfUsualPatch(const Program& program, const Pass& pass,
                                      const Budget& budget);

// `given` marks the values that can be read; inputs are among them. Each key of `results` is a
// value to compute, with the one axis that it may be cut along, if there is such a rule.
//
// A reduction whose every result needs much gets a pass, and later ones read its result. What it
// folds is stored too if they need that. The passes come in an order in which they can run.
absl::StatusOr<std::vector<Pass>> PlanPasses(const Program& program, const std::vector<bool>& given,
                                             const std::map<ValueId, std::optional<int>>& results,
                                             const Budget& budget);

// The largest patch of at most `most` elements along an axis, that whole periods make if any do.
int64_t WholePeriods(const Program& program, const Pass& pass, int axis, int64_t most);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_PASSES_H_

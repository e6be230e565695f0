// How large the patches of one pass may be.

#ifndef WAVEKILN_RUNTIME_STREAM_PATCHES_H_
#define WAVEKILN_RUNTIME_STREAM_PATCHES_H_

#include "wavekiln/runtime/backends.h"
#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {

struct Budget {
  Budget Boundless() const { return {limits, fuse, kMaxElements, recall}; }

  DeviceLimits limits;
  bool fuse;
  int64_t bytes;
  Choices::Recall recall = {};
  // If set, unusual patches may take more than `bytes`, but no more than this.
  std::optional<int64_t> cap = {};
  // Those of the other devices that may get a patch.
  std::vector<DeviceLimits> others = {};
};

// Of device memory, together with what VkFFT may add.
int64_t BytesOf(const Plan& plan);
// The plan, if it fits the budget. The error names a node.
absl::StatusOr<Plan> PlanWithin(const Program& program, const Budget& budget);
// The same for a patch away from the ends, with its carries.
absl::StatusOr<Plan> PlanOfUsualPatch(const Program& program, const Pass& pass,
                                      const Budget& budget);

// What such a patch would weigh, if it had this shape.
double Weigh(const Program& program, const Pass& pass, const Shape& patch);

// A patch that needs too much, and the state of the scans around it.
struct Misfit {
  Needs NeedsIn(const Program& program, const Pass& pass) const;

  Region patch;
  std::optional<Starts> carried = {};
  Starts next = {};
};

// Sets the pass's patch and inner axis, or finds a patch that no choice makes fit.
absl::StatusOr<std::optional<Misfit>> ChoosePatch(const Program& program, Pass& pass,
                                                  const Budget& budget);

// The largest patch of at most `most` elements along an axis, that whole periods make if any do.
int64_t WholePeriods(const Program& program, const Pass& pass, int axis, int64_t most);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_PATCHES_H_

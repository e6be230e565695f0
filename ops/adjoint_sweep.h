// Reverse-mode differentiation of the Program that is being built. The cotangent of a value has its
// shape, and its dtype with halves widened.

#ifndef WAVEKILN_OPS_ADJOINT_SWEEP_H_
#define WAVEKILN_OPS_ADJOINT_SWEEP_H_

#include "absl/status/statusor.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

struct Seed {
  Value value;
  Value cotangent;
};

// The cotangent of each target. Nothing flows through integers, or on past a target. If it
// `recomputes`, it reads copies of the values that are cheap.
absl::StatusOr<Values> PullBack(const std::vector<Seed>& seeds, const Values& targets,
                                bool recomputes = false);

// An error, if y depends on x through integers alone.
absl::Status CheckGradientFlows(const Value& y, const Value& x);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ADJOINT_SWEEP_H_

// Program and Fusion -> Plan.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_SCHEDULE_H_
#define WAVEKILN_RUNTIME_SCHEDULE_SCHEDULE_H_

#include "absl/status/statusor.h"
#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

// All of MakePlan from an optimized program on.
absl::StatusOr<Plan> PlanProgram(Program program, const DeviceLimits& limits, bool fuse,
                                 const Placement& placement = {});

// Writes each kernel's steps, and places their tensors. Whatever is past a
// limit of the device is refused here, with the name of its node.
absl::StatusOr<Plan> Schedule(const Program& program, const Fusion& fusion,
                              const DeviceLimits& limits);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_SCHEDULE_H_

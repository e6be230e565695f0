// Program -> Plan, for any back end.

#ifndef WAVEKILN_RUNTIME_FUSE_SCHEDULE_H_
#define WAVEKILN_RUNTIME_FUSE_SCHEDULE_H_

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln {

// Routes an optimized program's FFTs, fuses it, has the target write each kernel's steps, and
// places their tensors. Whatever is past a limit of the device is refused, with its node's name.
absl::StatusOr<Plan> Schedule(const Program& program, const Target& target, bool fuse,
                              const Placement& placement = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_SCHEDULE_H_

// Groups a Program's nodes into kernels, so that few values make a trip through device memory.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_FUSION_H_
#define WAVEKILN_RUNTIME_SCHEDULE_FUSION_H_

#include <set>

#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

// A value gets memory if it is a result, if VkFFT reads or writes it, if it costs real work and is
// read more than once, or if its readers' kernels have no room for it. Without `fuse`, all but
// views get memory. The program's FFTs must have been routed, and it must have no dead nodes.
// `strided` are results that VkFFT could not store.
Fusion Fuse(const Program& program, const DeviceLimits& limits, bool fuse,
            const std::set<ValueId>& strided);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_FUSION_H_

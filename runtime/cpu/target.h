// Planning for the CPU.

#ifndef WAVEKILN_RUNTIME_CPU_TARGET_H_
#define WAVEKILN_RUNTIME_CPU_TARGET_H_

#include <memory>

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::cpu {

std::unique_ptr<Target> MakeTarget(const DeviceLimits& limits);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_TARGET_H_

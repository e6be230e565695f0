// A plan with its scratch memory.

#ifndef WAVEKILN_RUNTIME_CPU_LOADED_PLAN_H_
#define WAVEKILN_RUNTIME_CPU_LOADED_PLAN_H_

#include <memory>

#include "wavekiln/runtime/cpu/device.h"

namespace wavekiln::cpu {

absl::StatusOr<std::shared_ptr<backend::LoadedPlan>> LoadPlan(CpuDevice& device, Plan plan);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_LOADED_PLAN_H_

// Places tensors in arenas.
#ifndef WAVEKILN_RUNTIME_FUSE_MEMORY_H_
#define WAVEKILN_RUNTIME_FUSE_MEMORY_H_

#include <cstdint>
#include <vector>

#include "wavekiln/runtime/plan.h"

namespace wavekiln {

struct Slot {
  enum class Kind { kInput, kOutput, kConstant, kScratch };

  Kind kind;
  int64_t bytes;  // From 1 to the size of a binding.
  // The steps between which scratch must keep its contents, both included.
  int first_step = 0;
  int last_step = 0;
};

struct MemoryPlan {
  std::vector<Plan::Arena> arenas;
  std::vector<Plan::Region> regions;  // One for each slot.
};

// Inputs and outputs get an arena each. Constants are packed, and scratch is shared by lifetime.
MemoryPlan PlanMemory(const std::vector<Slot>& slots, const DeviceLimits& limits);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_MEMORY_H_

// Running a plan's steps on host memory.

#ifndef WAVEKILN_RUNTIME_CPU_STEPS_H_
#define WAVEKILN_RUNTIME_CPU_STEPS_H_

#include <cstddef>
#include <map>
#include <vector>

#include "wavekiln/runtime/cpu/vector/loops.h"
#include "wavekiln/runtime/plan.h"

namespace wavekiln::cpu {

// Where a plan's regions are. Constants stay in their tensors.
class Addresses {
 public:
  // The plan must outlive it.
  explicit Addresses(const Plan& plan);

  // For all other arenas.
  void Place(int arena, const std::byte* start) { arenas_[arena] = const_cast<std::byte*>(start); }
  std::byte* At(const Plan::Region& region) const;

 private:
  std::vector<std::byte*> arenas_;
  std::map<std::pair<int, int64_t>, const std::byte*> constants_;
};

void RunStep(const Plan::Step& step, const Addresses& memory, const Loops& loops, int threads);

// The one output of a plan that has no input, with the best instruction set.
Tensor ComputeConstant(const Plan& plan);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_STEPS_H_

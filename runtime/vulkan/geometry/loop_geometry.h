// How a loop is spread over threads and dispatches.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_LOOP_GEOMETRY_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_LOOP_GEOMETRY_H_

#include "wavekiln/runtime/fuse/loop_code.h"

namespace wavekiln::vulkan {

struct LoopGeometry {
  enum class Memory { kRegisters, kShared, kBuffer };

  int width;  // Threads that share a line. If there are several, they are a workgroup.
  int threads;
  Memory memory;  // Where the step's values are.
  int64_t bytes;  // At least the size of those, for one line.
  int64_t round_steps;
  int64_t loop_iterations;
  int64_t work;
};
LoopGeometry PlanLoop(const LoopCode& loop, const DeviceLimits& limits);

// The values of the step that are neither streams nor fixed.
std::map<ValueId, TensorType> OwnValues(const LoopCode& loop);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_LOOP_GEOMETRY_H_

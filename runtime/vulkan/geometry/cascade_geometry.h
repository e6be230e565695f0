// How a cascade is spread over threads: each takes one chunk of one line through all sections.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_CASCADE_GEOMETRY_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_CASCADE_GEOMETRY_H_

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// The most that one kernel takes.
inline constexpr int64_t kMostSections = 8;

struct CascadeGeometry {
  int64_t lines;
  int64_t chunk;  // Samples; a multiple of `width`.
  int64_t chunks;
  int threads;
  int width;  // The samples of each thread's chunk that are in shared memory at one time.
  int shared_bytes;
  int64_t loop_iterations;

  // With several chunks, one dispatch finds the states between them.
  struct Carries {
    int threads;
    int lanes;    // Threads that share a line.
    int64_t run;  // Chunks that each takes in a row; a power of two.
    int shared_bytes;
    int64_t loop_iterations;
  } carries;
};
CascadeGeometry PlanCascade(const KernelJob& job);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_CASCADE_GEOMETRY_H_

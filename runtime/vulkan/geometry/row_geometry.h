// How a row kernel's work is spread over threads: the cheapest way, by a small model of the device.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ROW_GEOMETRY_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ROW_GEOMETRY_H_

#include <algorithm>
#include <vector>

#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"

namespace wavekiln::vulkan {

inline constexpr int kLargestPrimeRadix = 31;

// Whether a row kernel can compute such a transform, at least with nothing fused after it.
bool FitsRowKernel(const prim::Fft& fft, int64_t length, DType dtype, const DeviceLimits& limits);

// The most points that a row along a strided axis may have, if a workgroup is to hold enough
// neighbouring rows to use all of each request to memory.
int64_t MostStridedPoints(const DeviceLimits& limits);

struct RowGeometry {
  struct Link {
    int points;                     // Half the length of a real row.
    std::vector<int> radices = {};  // In the order of the stages.
    // Between the stages, one element is skipped after so many, against bank conflicts. Or 0.
    int padded_after = 0;
  };

  bool is_across() const {
    return access.stores_across || std::ranges::count(access.loads_across, true) > 0;
  }

  RowAccess access;
  std::vector<Link> chain;
  int64_t row_count;
  int64_t items;  // Elements of a root for each row.
  int rows = 1;   // In a workgroup at one time.
  int threads = 1;
  int pitch = 0;       // Elements of shared memory for each row.
  int lanes = 1;       // Threads that share one item's fold over bins.
  int parts = 1;       // Rows whose folds over bins a thread takes together.
  int mean_lanes = 1;  // Threads that share one row's means.
  // When rows are added up: how many a workgroup takes, and how many workgroups share them all.
  int64_t chunk = 1;
  int64_t chunks = 1;
  int64_t groups = 0;
  int shared_bytes = 0;
  int64_t loop_iterations = 0;
};

// The cheapest first. None, if the kernel does not fit the device. Whether it fits
// does not depend on its reads.
std::vector<RowGeometry> PlanRows(const Program& program, const Kernel& kernel,
                                  const DeviceLimits& limits);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ROW_GEOMETRY_H_

// All that the scheduler knows of a device.
#ifndef WAVEKILN_RUNTIME_DEVICE_LIMITS_H_
#define WAVEKILN_RUNTIME_DEVICE_LIMITS_H_

#include <cstdint>
#include <limits>

namespace wavekiln {

enum class Backend { kVulkan, kCpu };

// The defaults are the least that Vulkan 1.1 guarantees.
struct DeviceLimits {
  int64_t max_binding_bytes = int64_t{1} << 27;
  int64_t binding_alignment = 256;
  int max_bindings = 4;  // Storage buffers in one kernel.
  int shared_bytes = 16384;
  int max_threads = 128;       // In one workgroup.
  int64_t max_groups = 65535;  // On each axis of a dispatch.
  int subgroup_size = 32;      // For tuning alone; no kernel depends on it.
  // Lavapipe silently stops an invocation's loops once they have made this many turns in all.
  int64_t max_loop_iterations = std::numeric_limits<int32_t>::max();

  bool float64 = false;
  bool int64 = false;
  bool storage8 = false;
  bool storage16 = false;

  // On the CPU, `subgroup_size` is the floats in a vector, and `shared_bytes` the most that the
  // rows of a tile may take.
  Backend backend = Backend::kVulkan;

  // Simple operations in one submission. The slowest GPUs take under a second for the default, and
  // a desktop resets one that is busy for two.
  int64_t max_work = int64_t{1} << 33;
  // The size of a subgroup, if all can be made full and their threads can exchange values; else 0.
  int shuffle_width = 0;
  // For tuning alone: with more shared memory for each thread, under half as many run as could.
  int thread_shared_bytes = 73;
  // Whether a shader can ask that NaN, infinities and the signs of zeros be kept.
  bool keeps_nan32 = false;
  bool keeps_nan64 = false;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_LIMITS_H_

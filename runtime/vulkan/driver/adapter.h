// Physical devices: what each offers, before one is opened.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_ADAPTER_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_ADAPTER_H_

#include <optional>
#include <string>
#include <vector>

#include "wavekiln/runtime/device_info.h"
#include "wavekiln/runtime/vulkan/driver/handle.h"

namespace wavekiln::vulkan {

struct Adapter {
  VkPhysicalDevice handle;
  DeviceInfo info;
  uint32_t queue_family;
  std::vector<const char*> extensions;  // Those to enable.
  VkPhysicalDeviceMemoryProperties memory;
  int64_t max_allocation_bytes;
  int64_t max_allocations;
  uint32_t timestamp_bits;
  double seconds_per_tick;
  bool has_accurate_sine;  // Vulkan promises only 2^-11.
  // Differs if compiled code from one would not suit the other.
  std::string identity;
};

// Nothing, if it cannot run wavekiln. With no queue family, the first that supports compute is
// taken.
std::optional<Adapter> Describe(VkPhysicalDevice handle, uint32_t instance_version,
                                std::optional<uint32_t> queue_family = std::nullopt);

// Those that can run wavekiln.
absl::StatusOr<std::vector<Adapter>> FindAdapters(VkInstance instance);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_ADAPTER_H_

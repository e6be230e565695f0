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
  bool is_lavapipe() const { return info.name.starts_with("llvmpipe"); }

  VkPhysicalDevice handle;
  DeviceInfo info;
  uint32_t queue_family;
  std::vector<const char*> extensions;  // Those to enable.
  VkPhysicalDeviceMemoryProperties memory;
  int64_t max_allocation_bytes;
  int64_t max_allocations;
  uint32_t timestamp_bits;
  double seconds_per_tick;
  uint32_t vendor;
  bool has_host_memory;  // Whether its memory is the host's, as on an integrated GPU.
  bool captures_code;    // Whether pipelines keep the driver's code and statistics, for reading.
  bool exceeds_limits;   // Whether it is given larger bindings and workgroups than it reports.
  // Differs if compiled code from one would not suit the other.
  std::string identity;
};

// The one that is wanted, if it can compute. With none wanted, one for compute alone is best: long
// work on a queue for graphics holds up the desktop.
std::optional<uint32_t> ChooseQueueFamily(const std::vector<VkQueueFamilyProperties>& families,
                                          std::optional<uint32_t> wanted);

// Nothing, if it cannot run wavekiln.
std::optional<Adapter> Describe(VkPhysicalDevice handle, uint32_t instance_version,
                                std::optional<uint32_t> queue_family = std::nullopt);

// Those that can run wavekiln.
absl::StatusOr<std::vector<Adapter>> FindAdapters(VkInstance instance);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_ADAPTER_H_

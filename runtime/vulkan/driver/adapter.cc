#include "wavekiln/runtime/vulkan/driver/adapter.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/instance.h"

namespace wavekiln::vulkan {
namespace {

// Its name is defined only among the beta headers.
constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";

DeviceKind KindOf(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return DeviceKind::kDiscrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return DeviceKind::kIntegrated;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
      return DeviceKind::kVirtual;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return DeviceKind::kSoftware;
    default:
      return DeviceKind::kOther;
  }
}

void ReadProperties(Adapter& adapter, bool describes_driver) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceMaintenance3Properties allocation{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
      describes_driver ? &driver : nullptr};
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                              &allocation};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  const VkPhysicalDeviceProperties& device = all.properties;
  const VkPhysicalDeviceLimits& given = device.limits;

  adapter.info.name = device.deviceName;
  adapter.info.driver =
      describes_driver ? absl::StrCat(driver.driverName, " ", driver.driverInfo) : "unknown";
  adapter.info.kind = KindOf(device.deviceType);
  adapter.max_allocation_bytes =
      static_cast<int64_t>(std::min<VkDeviceSize>(allocation.maxMemoryAllocationSize, INT64_MAX));
  adapter.max_allocations = given.maxMemoryAllocationCount;
  adapter.seconds_per_tick = given.timestampPeriod * 1e-9;
  adapter.identity =
      absl::StrCat(device.deviceName, " ", device.vendorID, " ", device.deviceID, " ",
                   device.driverVersion, " ", absl::StrJoin(device.pipelineCacheUUID, "."));

  const auto to_int = [](uint32_t limit) { return static_cast<int>(std::min(limit, 1U << 30)); };
  DeviceLimits& limits = adapter.info.limits;
  limits.max_binding_bytes = static_cast<int64_t>(
      std::min<VkDeviceSize>(given.maxStorageBufferRange, allocation.maxMemoryAllocationSize));
  limits.binding_alignment = static_cast<int64_t>(given.minStorageBufferOffsetAlignment);
  limits.max_bindings =
      to_int(std::min({given.maxPerStageDescriptorStorageBuffers,
                       given.maxDescriptorSetStorageBuffers, given.maxPerStageResources}));
  limits.shared_bytes = to_int(given.maxComputeSharedMemorySize);
  limits.max_threads =
      to_int(std::min(given.maxComputeWorkGroupInvocations, given.maxComputeWorkGroupSize[0]));
  limits.max_groups =
      std::min({given.maxComputeWorkGroupCount[0], given.maxComputeWorkGroupCount[1],
                given.maxComputeWorkGroupCount[2]});
  limits.subgroup_size = to_int(subgroup.subgroupSize);
  // No query reports these; they were measured.
  if (absl::StartsWith(device.deviceName, "llvmpipe")) {
    limits.max_loop_iterations = 65535;
    adapter.has_accurate_sine = true;
  }
}

void ReadFeatures(Adapter& adapter, bool knows_storage8) {
  VkPhysicalDevice8BitStorageFeatures storage8{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDevice16BitStorageFeatures storage16{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
      knows_storage8 ? &storage8 : nullptr};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &storage16};
  vkGetPhysicalDeviceFeatures2(adapter.handle, &all);
  DeviceLimits& limits = adapter.info.limits;
  limits.float64 = all.features.shaderFloat64 == VK_TRUE;
  limits.int64 = all.features.shaderInt64 == VK_TRUE;
  limits.storage8 = storage8.storageBuffer8BitAccess == VK_TRUE;
  limits.storage16 = storage16.storageBuffer16BitAccess == VK_TRUE;
}

// For trying a program as a lesser device would run it.
absl::Status ImposeLimits(Adapter& adapter) {
  DeviceLimits& limits = adapter.info.limits;
  const std::map<std::string, bool*> features = {{"no-float64", &limits.float64},
                                                 {"no-int64", &limits.int64},
                                                 {"no-storage8", &limits.storage8},
                                                 {"no-storage16", &limits.storage16}};
  const std::vector<std::string> words =
      absl::StrSplit(absl::NullSafeStringView(std::getenv("WAVEKILN_LIMITS")),
                     absl::ByAnyChar(", "), absl::SkipEmpty());
  for (const std::string& word : words) {
    if (features.contains(word)) {
      *features.at(word) = false;
    } else if (word == "minimum") {
      limits = {.subgroup_size = limits.subgroup_size,
                .max_loop_iterations = limits.max_loop_iterations,
                .float64 = limits.float64,
                .int64 = limits.int64,
                .storage8 = limits.storage8,
                .storage16 = limits.storage16};
      adapter.has_accurate_sine = false;
    } else {
      return UnknownName("word of WAVEKILN_LIMITS", word,
                         {"minimum", "no-float64", "no-int64", "no-storage8", "no-storage16"});
    }
    absl::StrAppend(&adapter.identity, " ", word);
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<Adapter> Describe(VkPhysicalDevice handle, uint32_t instance_version,
                                std::optional<uint32_t> queue_family) {
  VkPhysicalDeviceProperties basics;
  vkGetPhysicalDeviceProperties(handle, &basics);
  const auto families =
      Enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, handle);
  const auto family = std::find_if(families.begin(), families.end(), [&](const auto& f) {
    return (f.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 &&
           (!queue_family || &f - families.data() == *queue_family);
  });
  if (basics.apiVersion < VK_API_VERSION_1_1 || family == families.end()) return std::nullopt;

  Adapter adapter{};
  adapter.handle = handle;
  adapter.queue_family = family - families.begin();
  adapter.timestamp_bits = family->timestampValidBits;
  const auto offered =
      Enumerate<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, handle, nullptr);
  for (const char* name : {VK_KHR_8BIT_STORAGE_EXTENSION_NAME, kPortabilitySubset}) {
    if (HasExtension(offered, name)) adapter.extensions.push_back(name);
  }
  const bool is_1_2 = std::min(basics.apiVersion, instance_version) >= VK_API_VERSION_1_2;
  ReadProperties(adapter, is_1_2 || HasExtension(offered, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME));
  ReadFeatures(adapter, is_1_2 || HasExtension(offered, VK_KHR_8BIT_STORAGE_EXTENSION_NAME));

  vkGetPhysicalDeviceMemoryProperties(handle, &adapter.memory);
  for (const VkMemoryHeap& heap :
       std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    adapter.info.memory_bytes =
        std::max(adapter.info.memory_bytes, static_cast<int64_t>(heap.size));
  }
  return adapter;
}

absl::StatusOr<std::vector<Adapter>> FindAdapters(VkInstance instance) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle :
       Enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
    std::optional<Adapter> adapter = Describe(handle, Instance::kVersion);
    if (!adapter) continue;
    WK_RETURN_IF_ERROR(ImposeLimits(*adapter));
    adapter->info.index = static_cast<int>(adapters.size());
    adapters.push_back(*std::move(adapter));
  }
  return adapters;
}

}  // namespace wavekiln::vulkan

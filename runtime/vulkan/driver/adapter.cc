#include "wavekiln/runtime/vulkan/driver/adapter.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/instance.h"
#include "wavekiln/runtime/vulkan/driver/profiles.h"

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
  adapter.vendor = device.vendorID;
  adapter.has_host_memory =
      adapter.info.kind == DeviceKind::kIntegrated || adapter.info.kind == DeviceKind::kSoftware;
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
  if (adapter.is_lavapipe()) {
    limits.max_loop_iterations = 65535;
    limits.thread_shared_bytes = limits.shared_bytes;
  }
  if (adapter.info.kind == DeviceKind::kDiscrete) limits.max_work *= 16;
}

void ReadFloatControls(Adapter& adapter) {
  VkPhysicalDeviceFloatControlsProperties controls{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &controls};
  vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  adapter.info.limits.keeps_nan32 = controls.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE;
  adapter.info.limits.keeps_nan64 = controls.shaderSignedZeroInfNanPreserveFloat64 == VK_TRUE;
}

void ReadShuffles(Adapter& adapter) {
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT control{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &control};
  vkGetPhysicalDeviceFeatures2(adapter.handle, &features);
  VkPhysicalDeviceSubgroupProperties subgroup{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  vkGetPhysicalDeviceProperties2(adapter.handle, &all);
  if (control.computeFullSubgroups == VK_TRUE &&
      (subgroup.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0)
    adapter.info.limits.shuffle_width = static_cast<int>(subgroup.subgroupSize);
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

}  // namespace

std::optional<uint32_t> ChooseQueueFamily(const std::vector<VkQueueFamilyProperties>& families,
                                          std::optional<uint32_t> wanted) {
  std::optional<uint32_t> best;
  for (uint32_t i = 0; i < families.size(); ++i) {
    const VkQueueFlags flags = families[i].queueFlags;
    if ((flags & VK_QUEUE_COMPUTE_BIT) == 0 || wanted.value_or(i) != i) continue;
    if ((flags & VK_QUEUE_GRAPHICS_BIT) == 0) return i;
    best = best.value_or(i);
  }
  return best;
}

std::optional<Adapter> Describe(VkPhysicalDevice handle, uint32_t instance_version,
                                std::optional<uint32_t> queue_family) {
  VkPhysicalDeviceProperties basics;
  vkGetPhysicalDeviceProperties(handle, &basics);
  const auto families =
      Enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, handle);
  const std::optional<uint32_t> family = ChooseQueueFamily(families, queue_family);
  if (basics.apiVersion < VK_API_VERSION_1_1 || !family) return std::nullopt;

  Adapter adapter{};
  adapter.handle = handle;
  adapter.queue_family = *family;
  adapter.timestamp_bits = families[*family].timestampValidBits;
  const auto offered =
      Enumerate<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, handle, nullptr);
  for (const char* name :
       {VK_KHR_8BIT_STORAGE_EXTENSION_NAME, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME,
        VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, kPortabilitySubset}) {
    if (HasExtension(offered, name)) adapter.extensions.push_back(name);
  }
  const bool is_1_2 = std::min(basics.apiVersion, instance_version) >= VK_API_VERSION_1_2;
  ReadProperties(adapter, is_1_2 || HasExtension(offered, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME));
  ReadFeatures(adapter, is_1_2 || HasExtension(offered, VK_KHR_8BIT_STORAGE_EXTENSION_NAME));
  if (HasExtension(offered, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
    ReadFloatControls(adapter);
  if (HasExtension(offered, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) ReadShuffles(adapter);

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
    WK_RETURN_IF_ERROR(
        ImposeLimits(absl::NullSafeStringView(std::getenv("WAVEKILN_LIMITS")), *adapter));
    adapter->info.index = static_cast<int>(adapters.size());
    adapters.push_back(*std::move(adapter));
  }
  return adapters;
}

}  // namespace wavekiln::vulkan

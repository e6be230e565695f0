#include "wavekiln/runtime/vulkan/driver/context.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/pipeline_store.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::shared_ptr<Context>> Context::Create(std::unique_ptr<Instance> instance,
                                                         const Adapter& adapter, DiskCache cache) {
  if (adapter.exceeds_limits) instance->AllowExcess();
  const float priority = 1;
  VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
  queue.queueFamilyIndex = adapter.queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;

  const DeviceLimits& limits = adapter.info.limits;
  VkPhysicalDevice8BitStorageFeatures storage8{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  storage8.storageBuffer8BitAccess = VK_TRUE;
  VkPhysicalDevice16BitStorageFeatures storage16{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
      limits.storage8 ? &storage8 : nullptr};
  storage16.storageBuffer16BitAccess = static_cast<VkBool32>(limits.storage16);
  VkPhysicalDeviceFeatures features{};
  features.shaderFloat64 = static_cast<VkBool32>(limits.float64);
  features.shaderInt64 = static_cast<VkBool32>(limits.int64);

  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT, &storage16};
  subgroups.computeFullSubgroups = VK_TRUE;
  void* features_chain = &storage16;
  if (limits.shuffle_width > 0) features_chain = &subgroups;
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR capture{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, features_chain,
      VK_TRUE};
  std::vector<const char*> extensions = adapter.extensions;
  if (adapter.captures_code) {
    features_chain = &capture;
    extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
  }

  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, features_chain};
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  info.pEnabledFeatures = &features;
  VkDevice device = VK_NULL_HANDLE;
  WK_RETURN_IF_ERROR(
      Check(vkCreateDevice(adapter.handle, &info, nullptr, &device), "open " + adapter.info.name));
  std::shared_ptr<Context> context(
      new Context(std::move(instance), adapter, std::move(cache), device));
  vkGetDeviceQueue(device, adapter.queue_family, 0, &context->queue_);
  return context;
}

std::shared_ptr<Context> Context::Borrow(std::unique_ptr<Instance> instance, Adapter adapter,
                                         DiskCache cache, VkDevice device, VkQueue queue,
                                         std::mutex* queue_mutex) {
  std::shared_ptr<Context> context(
      new Context(std::move(instance), std::move(adapter), std::move(cache), device));
  context->queue_ = queue;
  context->is_borrowed_ = true;
  if (queue_mutex != nullptr) context->queue_mutex_ = queue_mutex;
  return context;
}

Context::Context(std::unique_ptr<Instance> instance, Adapter adapter, DiskCache cache,
                 VkDevice device)
    : instance_(std::move(instance)),
      adapter_(std::move(adapter)),
      cache_(std::move(cache)),
      device_(device),
      pipelines_(std::make_unique<PipelineStore>()) {}

Context::~Context() {
  pipelines_.reset();
  if (!is_borrowed_) vkDestroyDevice(device_, nullptr);
}

}  // namespace wavekiln::vulkan

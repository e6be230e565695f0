#include "wavekiln/runtime/interop.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/device_memory.h"
#include "wavekiln/runtime/vulkan/work_queue.h"

namespace wavekiln {
namespace {

std::shared_ptr<backend::Queue> RecordingQueue(const Device& device, VkCommandBuffer commands) {
  vulkan::Context* context = vulkan::ContextOf(device.backend());
  if (context == nullptr) return device.backend().NewQueue();
  return std::make_shared<vulkan::WorkQueue>(*context, commands);
}

}  // namespace

absl::StatusOr<Device> AdoptDevice(const ExternalDevice& external) {
  if (external.instance == VK_NULL_HANDLE || external.physical_device == VK_NULL_HANDLE ||
      external.device == VK_NULL_HANDLE || external.queue == VK_NULL_HANDLE) {
    return Invalid(
        "adopting a device needs its instance, physical_device, device and queue; one is null");
  }
  std::optional<vulkan::Adapter> adapter =
      vulkan::Describe(external.physical_device, VK_API_VERSION_1_1, external.queue_family);
  if (!adapter) {
    return Invalid("the device lacks Vulkan 1.1, or its queue family ", external.queue_family,
                   " does not support compute");
  }
  DeviceLimits& limits = adapter->info.limits;
  limits.float64 = external.shader_float64;
  limits.int64 = external.shader_int64;
  limits.storage8 = external.storage_buffer_8bit_access;
  limits.storage16 = external.storage_buffer_16bit_access;
  limits.keeps_nan32 &= external.shader_float_controls;
  limits.keeps_nan64 &= external.shader_float_controls;
  if (!external.compute_full_subgroups) limits.shuffle_width = 0;
  vulkan::DiskCache cache(external.cache_folder.value_or(vulkan::DiskCache::DefaultFolder()));
  return Device(vulkan::DeviceOf(vulkan::Context::Borrow(
      vulkan::Instance::Borrow(external.instance), *std::move(adapter), std::move(cache),
      external.device, external.queue, external.queue_mutex)));
}

ExternalDevice HandlesOf(const Device& device) {
  if (vulkan::ContextOf(device.backend()) == nullptr) return {};
  vulkan::Context& context = *vulkan::ContextOf(device.backend());
  const DeviceLimits& limits = device.info().limits;
  return {context.instance().get(),
          context.adapter().handle,
          context.device(),
          context.adapter().queue_family,
          context.queue(),
          &context.queue_mutex(),
          limits.float64,
          limits.int64,
          limits.storage8,
          limits.storage16,
          std::nullopt,
          limits.keeps_nan32 || limits.keeps_nan64,
          limits.shuffle_width > 0};
}

absl::StatusOr<DeviceTensor> WrapBuffer(const Device& device, const ExternalBuffer& buffer,
                                        TensorType type, std::vector<int64_t> strides) {
  if (buffer.buffer == VK_NULL_HANDLE) return Invalid("the buffer to wrap is null");
  const vulkan::Context* context = vulkan::ContextOf(device.backend());
  if (context == nullptr)
    return Invalid("a Vulkan buffer needs a Vulkan device, not ", device.info().name);
  VkMemoryRequirements whole;
  vkGetBufferMemoryRequirements(context->device(), buffer.buffer, &whole);
  if (buffer.offset < 0 || buffer.bytes < 0 ||
      buffer.bytes > static_cast<int64_t>(whole.size) - buffer.offset) {
    return Invalid(buffer.bytes, " bytes from offset ", buffer.offset,
                   " are not all in the buffer, which has at most ", whole.size);
  }
  auto memory = std::make_shared<vulkan::DeviceMemory>(device.backend().shared_from_this(),
                                                       buffer.buffer, buffer.owner);
  return DeviceTensor(std::move(memory), buffer.offset, buffer.bytes)
      .View(std::move(type), std::move(strides));
}

ExternalBuffer BufferOf(const DeviceTensor& tensor) {
  if (tensor.elements() == 0 || vulkan::ContextOf(tensor.memory()->device()) == nullptr) return {};
  return {vulkan::DeviceMemory::Of(*tensor.memory()).Export(), tensor.offset(),
          tensor.extent_bytes(), tensor.memory()};
}

Recording::Recording(const Device& device, VkCommandBuffer commands)
    : stream_(device, RecordingQueue(device, commands)) {}

absl::Status Recording::Complete() {
  auto* queue = dynamic_cast<vulkan::WorkQueue*>(&stream_.queue());
  if (queue == nullptr)
    return Invalid("only a Vulkan device records; the work has already run on ",
                   stream_.device().info().name);
  queue->RunActions();
  return stream_.queue().TakeFault();
}

}  // namespace wavekiln

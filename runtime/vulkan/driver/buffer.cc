#include "wavekiln/runtime/vulkan/driver/buffer.h"

#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

// Vulkan lists plainer and faster types first, and promises a device-local and a coherent one.
absl::StatusOr<uint32_t> MemoryType(const VkPhysicalDeviceMemoryProperties& types, uint32_t allowed,
                                    Buffer::Memory memory) {
  const VkMemoryPropertyFlags needed =
      memory == Buffer::Memory::kDevice
          ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
          : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // The host reads memory that it does not cache very slowly.
  const VkMemoryPropertyFlags liked =
      memory == Buffer::Memory::kDownload ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0;
  for (const VkMemoryPropertyFlags flags : {needed | liked, needed}) {
    for (uint32_t i = 0; i < types.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (types.memoryTypes[i].propertyFlags & flags) == flags)
        return i;
    }
  }
  return absl::UnimplementedError("the device has no suitable type of memory");
}

}  // namespace

absl::StatusOr<Buffer> Buffer::Create(Context& context, int64_t bytes, Memory memory) {
  VkDevice device = context.device();
  const std::string doing = "allocate " + FormatBytes(bytes);
  if (const int64_t limit = context.adapter().max_allocation_bytes; bytes > limit) {
    return PastLimit("cannot ", doing, " in one piece: the limit of this device is ",
                     FormatBytes(limit));
  }
  Buffer result;
  result.token_ = context.allocation_token();
  if (const int64_t limit = context.adapter().max_allocations;
      result.token_.use_count() > limit + 1)
    return PastLimit("cannot ", doing, ": this device allows ", limit,
                     " allocations at a time; use fewer, larger tensors");
  result.kind_ = memory;
  result.bytes_ = bytes;
  VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO};
  info.size = CeilDiv(bytes, 4) * 4;  // A fill writes whole words.
  info.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               (memory == Memory::kDevice ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT : 0);
  WK_RETURN_IF_ERROR(result.buffer_.Create(vkCreateBuffer, device, info, doing));

  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, result.get(), &needs);
  VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO};
  allocation.allocationSize = needs.size;
  WK_ASSIGN_OR_RETURN(allocation.memoryTypeIndex,
                      MemoryType(context.adapter().memory, needs.memoryTypeBits, memory));
  WK_RETURN_IF_ERROR(result.memory_.Create(vkAllocateMemory, device, allocation, doing));
  ++context.counters().allocations;
  WK_RETURN_IF_ERROR(
      Check(vkBindBufferMemory(device, result.get(), result.memory_.get(), 0), doing));
  if (memory != Memory::kDevice) {
    WK_RETURN_IF_ERROR(Check(
        vkMapMemory(device, result.memory_.get(), 0, VK_WHOLE_SIZE, 0, &result.mapped_), doing));
  }
  return result;
}

}  // namespace wavekiln::vulkan

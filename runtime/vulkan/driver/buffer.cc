#include "wavekiln/runtime/vulkan/driver/buffer.h"

#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
// The host reads memory that it does not cache very slowly.
constexpr VkMemoryPropertyFlags kReadable = kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

// The best first. Vulkan promises the last.
std::vector<VkMemoryPropertyFlags> Wishes(const Adapter& adapter, Buffer::Memory memory) {
  if (memory == Buffer::Memory::kUpload) return {kMappable};
  if (memory == Buffer::Memory::kDownload) return {kReadable, kMappable};
  if (adapter.has_host_memory) return {kLocal | kReadable, kLocal | kMappable, kLocal};
  return {kLocal};
}

// A type, and the wish that it meets. Vulkan lists plainer and faster types first.
absl::StatusOr<std::pair<uint32_t, VkMemoryPropertyFlags>> MemoryType(const Adapter& adapter,
                                                                      uint32_t allowed,
                                                                      Buffer::Memory memory) {
  for (const VkMemoryPropertyFlags flags : Wishes(adapter, memory)) {
    for (uint32_t i = 0; i < adapter.memory.memoryTypeCount; ++i) {
      const VkMemoryType& type = adapter.memory.memoryTypes[i];
      // Some devices let the host map only a small window.
      const bool is_window =
          memory == Buffer::Memory::kDevice && flags != kLocal &&
          std::cmp_less(adapter.memory.memoryHeaps[type.heapIndex].size, adapter.info.memory_bytes);
      if ((allowed >> i & 1) != 0 && (type.propertyFlags & flags) == flags && !is_window)
        return std::pair(i, flags);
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
  WK_ASSIGN_OR_RETURN(const auto type, MemoryType(context.adapter(), needs.memoryTypeBits, memory));
  allocation.memoryTypeIndex = type.first;
  result.is_cached_ = (type.second & kReadable) == kReadable;
  WK_RETURN_IF_ERROR(result.memory_.Create(vkAllocateMemory, device, allocation, doing));
  ++context.counters().allocations;
  WK_RETURN_IF_ERROR(
      Check(vkBindBufferMemory(device, result.get(), result.memory_.get(), 0), doing));
  if ((type.second & kMappable) != 0) {
    WK_RETURN_IF_ERROR(Check(
        vkMapMemory(device, result.memory_.get(), 0, VK_WHOLE_SIZE, 0, &result.mapped_), doing));
  }
  return result;
}

}  // namespace wavekiln::vulkan

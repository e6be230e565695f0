// A buffer with memory of its own.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_BUFFER_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_BUFFER_H_

#include <cstddef>
#include <span>

#include "wavekiln/runtime/vulkan/driver/context.h"

namespace wavekiln::vulkan {

using BufferSpan = VkDescriptorBufferInfo;

class Buffer {
 public:
  // The last two are mapped, and coherent with the host. So is the first, if it is the host's.
  enum class Memory { kDevice, kUpload, kDownload };

  static absl::StatusOr<Buffer> Create(Context& context, int64_t bytes, Memory memory);

  VkBuffer get() const { return buffer_.get(); }
  Memory memory() const { return kind_; }
  BufferSpan whole() const { return {get(), 0, bytes_}; }
  std::span<std::byte> mapped() const { return {static_cast<std::byte*>(mapped_), bytes_}; }
  // Whether the host can write it, and read it quickly, where it is.
  bool is_writable() const { return mapped_ != nullptr; }
  bool is_readable() const { return is_cached_; }

 private:
  Buffer() = default;

  std::shared_ptr<const void> token_;
  Handle<VkDeviceMemory, vkFreeMemory> memory_;
  Handle<VkBuffer, vkDestroyBuffer> buffer_;
  Memory kind_ = Memory::kDevice;
  VkDeviceSize bytes_ = 0;
  void* mapped_ = nullptr;
  bool is_cached_ = false;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_BUFFER_H_

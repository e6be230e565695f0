// What a DeviceTensor on a Vulkan device refers to.

#ifndef WAVEKILN_RUNTIME_VULKAN_DEVICE_MEMORY_H_
#define WAVEKILN_RUNTIME_VULKAN_DEVICE_MEMORY_H_

#include <atomic>
#include <bit>
#include <memory>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/vulkan/driver/buffer.h"

namespace wavekiln::vulkan {

class DeviceMemory final : public backend::Buffer {
 public:
  static const DeviceMemory& Of(const backend::Buffer& buffer) {
    return static_cast<const DeviceMemory&>(buffer);
  }

  // The caller's buffer, and whatever they want kept with it.
  DeviceMemory(std::shared_ptr<backend::Device> device, VkBuffer buffer,
               std::shared_ptr<const void> owner)
      : backend::Buffer(std::move(device), {std::bit_cast<uint64_t>(buffer), 0}),
        buffer_(buffer),
        owner_(std::move(owner)) {}
  DeviceMemory(std::shared_ptr<backend::Device> device, const std::shared_ptr<vulkan::Buffer>& own)
      : DeviceMemory(std::move(device), own->get(), own) {
    own_ = own.get();
  }

  // Commands that use the buffer keep this until they have run.
  static std::shared_ptr<const void> Claim(const std::shared_ptr<const backend::Buffer>& buffer) {
    ++Of(*buffer).claims_;
    return {nullptr, [buffer](std::nullptr_t) { --Of(*buffer).claims_; }};
  }
  // For commands that we know nothing of.
  VkBuffer Export() const {
    ++claims_;
    return buffer_;
  }
  // Our own buffer, if no command can be using it.
  const vulkan::Buffer* idle() const { return claims_ == 0 ? own_ : nullptr; }

  VkBuffer get() const { return buffer_; }
  // Vulkan may give a destroyed buffer's handle to a new one; an id never returns.
  uint64_t id() const { return id_; }

 private:
  static inline std::atomic<uint64_t> last_id_ = 0;

  VkBuffer buffer_;
  std::shared_ptr<const void> owner_;
  const vulkan::Buffer* own_ = nullptr;
  mutable std::atomic<int64_t> claims_ = 0;
  uint64_t id_ = ++last_id_;
};

inline BufferSpan BindingOf(const backend::Span& span) {
  return {DeviceMemory::Of(*span.buffer).get(), static_cast<VkDeviceSize>(span.offset),
          static_cast<VkDeviceSize>(span.bytes)};
}

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DEVICE_MEMORY_H_

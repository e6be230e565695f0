// What a DeviceTensor refers to.

#ifndef WAVEKILN_RUNTIME_DEVICE_MEMORY_H_
#define WAVEKILN_RUNTIME_DEVICE_MEMORY_H_

#include <atomic>
#include <memory>
#include <optional>

#include "wavekiln/runtime/device_tensor.h"
#include "wavekiln/runtime/placement.h"
#include "wavekiln/runtime/vulkan/buffer.h"

namespace wavekiln {

struct DeviceMemory {
  static uint64_t NextId() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
  }

  std::shared_ptr<vulkan::Context> context;
  VkBuffer buffer;
  std::optional<vulkan::Buffer> owned = {};  // Nothing, if the buffer is the caller's.
  std::shared_ptr<const void> owner = {};    // Whatever the caller wants kept.
  // Vulkan may give a destroyed buffer's handle to a new one; an id never returns.
  uint64_t id = NextId();
};

// The rest take a tensor that is not empty.
// Its layout, counted from where its binding starts, and that binding.
Layout LayoutOf(const DeviceTensor& tensor);
vulkan::BufferSpan BindingOf(const DeviceTensor& tensor);

// Refuses a tensor of another device.
absl::Status CheckOn(const vulkan::Context& context, const DeviceTensor& tensor);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_MEMORY_H_

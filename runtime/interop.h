// For applications with Vulkan objects of their own. This is the one public header that needs
// Vulkan's, so wavekiln.h leaves it out.

#ifndef WAVEKILN_RUNTIME_INTEROP_H_
#define WAVEKILN_RUNTIME_INTEROP_H_

#include <vulkan/vulkan.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "wavekiln/runtime/stream.h"

namespace wavekiln {

// All of it stays the caller's, and must outlive the Device and all that is made on it.
struct ExternalDevice {
  VkInstance instance = VK_NULL_HANDLE;  // For Vulkan 1.1 or later.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t queue_family = 0;  // It must support compute.
  VkQueue queue = VK_NULL_HANDLE;
  // Compiling and running submit to the queue. If another thread uses it meanwhile, that thread
  // must hold a mutex, and this must be it.
  std::mutex* queue_mutex = nullptr;

  // What was enabled on the device, since Vulkan cannot be asked. A graph that needs more is
  // refused.
  bool shader_float64 = false;
  bool shader_int64 = false;
  bool storage_buffer_8bit_access = false;
  bool storage_buffer_16bit_access = false;

  std::optional<std::string> cache_folder = {};  // As in DeviceOptions.

  // Enabled too, and used if so: VK_KHR_shader_float_controls, without which a driver may lose a
  // NaN; and computeFullSubgroups of VK_EXT_subgroup_size_control, which speeds reductions.
  bool shader_float_controls = false;
  bool compute_full_subgroups = false;
};

absl::StatusOr<Device> AdoptDevice(const ExternalDevice& external);

// The objects of any Vulkan Device, valid as long as it is. Hold the mutex to use the queue. For
// the CPU, all are null.
ExternalDevice HandlesOf(const Device& device);

struct ExternalBuffer {
  // With the usages STORAGE_BUFFER, TRANSFER_SRC and TRANSFER_DST.
  VkBuffer buffer = VK_NULL_HANDLE;
  // The bytes that may be used. The offset need only be a multiple of the element's size.
  int64_t offset = 0;
  int64_t bytes = 0;
  // The buffer must outlive the work on it. If this is given, it is released once the tensor, its
  // views and that work are all gone.
  std::shared_ptr<const void> owner = {};
};

// A tensor at the start of those bytes; with no strides, it is dense. Overlap is found by handle,
// so two buffers that share memory must not be an input and an output of one call.
absl::StatusOr<DeviceTensor> WrapBuffer(const Device& device, const ExternalBuffer& buffer,
                                        TensorType type, std::vector<int64_t> strides = {});

// Where any tensor on a Vulkan device lies. The result keeps its memory alive.
ExternalBuffer BufferOf(const DeviceTensor& tensor);

// A stream on a Vulkan device that appends to the caller's command buffer, outside any render pass,
// and submits nothing.
//
// Each call's commands wait for earlier compute shaders and transfers, and are themselves compute
// shaders and transfers; other stages, and what comes after, need the caller's own barriers. They
// change the bound compute pipeline, its descriptor sets and the push constants. Submit the buffer
// to the Device's queue, as often as you like, and keep this until the last execution has finished.
class Recording {
 public:
  Recording(const Device& device, VkCommandBuffer commands);

  // Its calls that would wait or make an event are errors.
  Stream& stream() { return stream_; }
  // After an execution has finished: delivers downloads, and reports the first fault in the data.
  absl::Status Complete();

 private:
  Stream stream_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_INTEROP_H_

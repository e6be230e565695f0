// Recording and submitting command buffers.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_COMMANDS_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_COMMANDS_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/runtime/vulkan/driver/buffer.h"

namespace wavekiln::vulkan {

// A command pool and a fence, for one thread at a time.
class Commands {
 public:
  using Recorder = absl::FunctionRef<absl::Status(VkCommandBuffer)>;

  static absl::StatusOr<std::unique_ptr<Commands>> Create(Context& context);

  // The buffer starts with a FullBarrier, lives as long as this, and may be submitted many times.
  absl::StatusOr<VkCommandBuffer> Record(Recorder recorder);
  // Each is a submission of its own.
  absl::Status SubmitAndWait(std::span<const VkCommandBuffer> buffers);
  // Records and submits, in a buffer that is used again. Wait must come before the next.
  absl::Status Start(Recorder recorder);
  bool IsDone() const;
  absl::Status Wait();
  absl::Status RunOnce(Recorder recorder);

  // Runs `count` pieces of work one after another, and gives the device's seconds for each.
  absl::StatusOr<std::vector<double>> Time(int count,
                                           absl::FunctionRef<void(VkCommandBuffer, int)> piece);

  VkCommandPool pool() const { return pool_.get(); }
  VkFence fence() const { return fence_.get(); }

 private:
  explicit Commands(Context& context) : context_(context) {}

  absl::StatusOr<VkCommandBuffer> Allocate();
  absl::Status Submit(std::span<const VkCommandBuffer> buffers);

  Context& context_;
  VkCommandBuffer reused_ = VK_NULL_HANDLE;
  Handle<VkCommandPool, vkDestroyCommandPool> pool_;
  Handle<VkFence, vkDestroyFence> fence_;
};

// Copies as many bytes as `source` has.
void Copy(VkCommandBuffer to, const BufferSpan& source, const BufferSpan& target);

// Fills the buffer with what is NaN as a float and as a double.
void Poison(VkCommandBuffer to, VkBuffer buffer);

// Each orders all that came before: between shaders; between shaders and transfers; and from
// both to the host's reads.
void ComputeBarrier(VkCommandBuffer to);
void FullBarrier(VkCommandBuffer to);
void HostBarrier(VkCommandBuffer to);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_COMMANDS_H_

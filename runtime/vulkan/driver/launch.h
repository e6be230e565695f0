// Dispatches as data, ours and VkFFT's alike, so that either can be bound to any buffers.

#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_LAUNCH_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_LAUNCH_H_

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "wavekiln/runtime/vulkan/driver/buffer.h"

namespace wavekiln::vulkan {

// Storage buffers at bindings 0 to `buffers` - 1.
using SetLayout = Handle<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout>;
absl::StatusOr<SetLayout> CreateSetLayout(VkDevice device, uint32_t buffers);

// It owns nothing.
struct Launch {
  // One of its step's buffers, or a part of it.
  struct OfStep {
    int position;
    VkDeviceSize offset = 0;
    std::optional<VkDeviceSize> bytes = {};
  };
  // That, or a buffer that never changes.
  using Argument = std::variant<OfStep, BufferSpan>;

  VkPipeline pipeline = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  std::vector<Argument> arguments = {};
  std::vector<std::byte> push_constants = {};
  std::array<uint32_t, 3> groups = {};
  bool barrier_before = false;
  int64_t work = 0;  // As in DeviceLimits::max_work.
};

// A step's launches with their buffers. The launches must outlive it.
class BoundLaunches {
 public:
  static absl::StatusOr<BoundLaunches> Create(VkDevice device, const std::vector<Launch>& launches,
                                              const std::vector<BufferSpan>& buffers);

  void Record(VkCommandBuffer to, int i) const;

 private:
  explicit BoundLaunches(const std::vector<Launch>& launches)
      : launches_(&launches), sets_(launches.size()) {}

  const std::vector<Launch>* launches_;
  Handle<VkDescriptorPool, vkDestroyDescriptorPool> pool_;
  std::vector<VkDescriptorSet> sets_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_LAUNCH_H_

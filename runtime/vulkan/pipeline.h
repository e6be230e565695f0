// Compute pipelines, and their descriptor sets.
#ifndef WAVEKILN_RUNTIME_VULKAN_PIPELINE_H_
#define WAVEKILN_RUNTIME_VULKAN_PIPELINE_H_

#include <string>
#include <vector>

#include "wavekiln/runtime/vulkan/buffer.h"

namespace wavekiln::vulkan {

// A pipeline with its buffers. Both must outlive it.
class BoundPipeline {
 public:
  void Dispatch(VkCommandBuffer to, uint32_t groups_x, uint32_t groups_y) const;

 private:
  friend class Pipeline;

  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  Handle<VkDescriptorPool, vkDestroyDescriptorPool> pool_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

class Pipeline {
 public:
  // The shader has storage buffers at bindings 0 to `buffers` - 1. Its SPIR-V and the driver's code
  // go through the disk cache.
  static absl::StatusOr<Pipeline> Create(Context& context, const std::string& glsl,
                                         uint32_t buffers);

  absl::StatusOr<BoundPipeline> Bind(const std::vector<BufferSpan>& buffers) const;

 private:
  explicit Pipeline(VkDevice device) : device_(device) {}

  absl::Status CreateLayouts(uint32_t buffers);
  absl::Status CreatePipeline(const Context& context, const std::string& spirv);

  VkDevice device_;
  Handle<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout> set_layout_;
  Handle<VkPipelineLayout, vkDestroyPipelineLayout> layout_;
  Handle<VkPipeline, vkDestroyPipeline> pipeline_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_PIPELINE_H_

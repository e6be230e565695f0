// Compute pipelines.

#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_H_

#include <string>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/driver/launch.h"

namespace wavekiln::vulkan {

class Pipeline {
 public:
  // The shader has storage buffers at bindings 0 to `buffers` - 1. Its SPIR-V and the driver's code
  // go through the disk cache.
  static absl::StatusOr<Pipeline> Create(Context& context, const Plan::Dispatch& dispatch,
                                         uint32_t buffers);

  // Each takes its step's buffers in order.
  std::vector<Launch> LaunchesOf(const Plan::Dispatch& dispatch) const;

 private:
  Pipeline(VkDevice device, uint32_t buffers) : device_(device), buffers_(buffers) {}
  absl::Status CreateLayouts();
  absl::Status CreatePipeline(const Context& context, const std::string& spirv,
                              bool needs_full_subgroups);

  VkDevice device_;
  uint32_t buffers_;
  SetLayout set_layout_;
  Handle<VkPipelineLayout, vkDestroyPipelineLayout> layout_;
  Handle<VkPipeline, vkDestroyPipeline> pipeline_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_H_

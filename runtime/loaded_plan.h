// A Plan's arenas, constants and steps, as Vulkan objects.
#ifndef WAVEKILN_RUNTIME_LOADED_PLAN_H_
#define WAVEKILN_RUNTIME_LOADED_PLAN_H_

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/commands.h"
#include "wavekiln/runtime/vulkan/pipeline.h"
#include "wavekiln/runtime/vulkan/vkfft.h"

namespace wavekiln {

class LoadedPlan {
 public:
  // The context and the plan must outlive the result. `commands` uploads the constants.
  static absl::StatusOr<std::unique_ptr<LoadedPlan>> Create(vulkan::Context& context,
                                                            const Plan& plan,
                                                            vulkan::Commands& commands);

  vulkan::BufferSpan Span(const Plan::Region& region) const;

  // All steps, with their barriers.
  absl::Status Record(VkCommandBuffer to);
  absl::Status RecordStep(VkCommandBuffer to, int step);

  // Scratch that VkFFT allocated for itself.
  int64_t library_bytes() const;

 private:
  LoadedPlan(vulkan::Context& context, const Plan& plan) : context_(context), plan_(plan) {}

  absl::Status UploadConstants(vulkan::Commands& commands);
  absl::Status AddStep(const Plan::Step& step);

  vulkan::Context& context_;
  const Plan& plan_;
  std::vector<vulkan::Buffer> arenas_;
  std::map<std::string_view, vulkan::Pipeline> pipelines_;  // By source: equal kernels share one.
  std::vector<std::variant<vulkan::BoundPipeline, std::unique_ptr<vulkan::VkFft>>> steps_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_LOADED_PLAN_H_

// A Plan's arenas, constants and steps, as Vulkan objects.

#ifndef WAVEKILN_RUNTIME_LOADED_PLAN_H_
#define WAVEKILN_RUNTIME_LOADED_PLAN_H_

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/pipeline.h"
#include "wavekiln/runtime/vulkan/vkfft.h"

namespace wavekiln {

// The steps with their buffers. Its LoadedPlan must outlive it.
class BoundPlan {
 public:
  vulkan::BufferSpan Span(const Plan::Region& region) const;

  // All steps, with their barriers.
  void Record(VkCommandBuffer to) const;
  void RecordStep(VkCommandBuffer to, int step) const { steps_[step].Record(to); }

 private:
  friend class LoadedPlan;
  explicit BoundPlan(const Plan& plan) : plan_(&plan) {}

  const Plan* plan_;
  std::vector<vulkan::BufferSpan> arenas_;
  std::vector<VkBuffer> poisoned_;
  std::vector<vulkan::BoundLaunches> steps_;
};

// For one thread at a time.
class LoadedPlan {
 public:
  // The context and the plan must outlive the result.
  static absl::StatusOr<std::unique_ptr<LoadedPlan>> Create(vulkan::Context& context,
                                                            const Plan& plan);

  // `lent` has the caller's memory for some arenas of inputs and outputs. The others of those are
  // allocated when they are first needed.
  absl::StatusOr<BoundPlan> Bind(const std::map<int, vulkan::BufferSpan>& lent = {});

  // Scratch that VkFFT allocated for itself.
  int64_t library_bytes() const;

 private:
  LoadedPlan(vulkan::Context& context, const Plan& plan)
      : context_(context), plan_(plan), arenas_(plan.arenas.size()) {}
  absl::StatusOr<VkBuffer> Allocated(int arena);
  absl::Status AllocateAllButPorts();
  absl::Status UploadConstants();
  absl::Status AddStep(const Plan::Step& step);

  vulkan::Context& context_;
  const Plan& plan_;
  std::vector<std::optional<vulkan::Buffer>> arenas_;
  std::vector<std::shared_ptr<const vulkan::Pipeline>> pipelines_;
  std::vector<std::unique_ptr<vulkan::VkFft>> transforms_;
  std::vector<std::vector<vulkan::Launch>> steps_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_LOADED_PLAN_H_

// A Plan's arenas, constants and steps, as Vulkan objects.

#ifndef WAVEKILN_RUNTIME_VULKAN_PLAN_OBJECTS_H_
#define WAVEKILN_RUNTIME_VULKAN_PLAN_OBJECTS_H_

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/driver/pipeline.h"
#include "wavekiln/runtime/vulkan/vkfft/vkfft.h"

namespace wavekiln::vulkan {

// The steps with their buffers. Its PlanObjects must outlive it.
class BoundPlan {
 public:
  BufferSpan Span(const Plan::Region& region) const;

  // All steps, with their barriers.
  void Record(VkCommandBuffer to) const;
  void RecordStep(VkCommandBuffer to, int step) const { steps_[step].Record(to); }

 private:
  friend class PlanObjects;
  explicit BoundPlan(const Plan& plan) : plan_(&plan) {}

  const Plan* plan_;
  std::vector<BufferSpan> arenas_;
  std::vector<VkBuffer> poisoned_;
  std::vector<BoundLaunches> steps_;
};

// For one thread at a time.
class PlanObjects {
 public:
  // The context and the plan must outlive the result.
  static absl::StatusOr<std::unique_ptr<PlanObjects>> Create(Context& context, const Plan& plan);

  // `lent` has the caller's memory for some arenas of inputs and outputs. The others of those are
  // allocated when they are first needed.
  absl::StatusOr<BoundPlan> Bind(const std::map<int, BufferSpan>& lent = {});

  // Scratch that VkFFT allocated for itself.
  int64_t library_bytes() const;

 private:
  PlanObjects(Context& context, const Plan& plan)
      : context_(context), plan_(plan), arenas_(plan.arenas.size()) {}
  absl::StatusOr<VkBuffer> Allocated(int arena);
  absl::Status AllocateAllButPorts();
  absl::Status UploadConstants();
  absl::Status AddStep(const Plan::Step& step);

  Context& context_;
  const Plan& plan_;
  std::vector<std::optional<Buffer>> arenas_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;
  std::vector<std::unique_ptr<VkFft>> transforms_;
  std::vector<std::vector<Launch>> steps_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_PLAN_OBJECTS_H_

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

// The launches of a run, in parts that are each short enough for one submission. There is at least
// one part.
struct LaunchId {
  int step;
  int launch;
};
using Parts = std::vector<std::vector<LaunchId>>;

// The steps with their buffers. Its PlanObjects must outlive it.
class BoundPlan {
 public:
  BufferSpan Span(const Plan::Region& region) const;

  const Parts& parts() const { return *parts_; }
  // With its barriers.
  void RecordPart(VkCommandBuffer to, size_t part) const;
  void Record(VkCommandBuffer to, LaunchId id) const { steps_[id.step].Record(to, id.launch); }

 private:
  friend class PlanObjects;
  explicit BoundPlan(const Parts& parts) : parts_(&parts) {}

  const Parts* parts_;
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
  absl::StatusOr<BoundPlan> Bind(const std::map<int, BufferSpan>& lent);

  // Scratch and tables that VkFFT allocated for itself.
  int64_t library_bytes() const;

 private:
  PlanObjects(Context& context, const Plan& plan)
      : context_(context), plan_(plan), arenas_(plan.arenas.size()) {}
  absl::StatusOr<VkBuffer> Allocated(int arena);
  absl::Status AllocateAllButPorts();
  absl::Status UploadConstants();
  absl::StatusOr<std::vector<Launch>> LaunchesOf(const Plan::Step& step);
  absl::StatusOr<std::vector<Launch>> LaunchesOf(const Plan::LibraryFft& fft);
  void DivideIntoParts();

  Context& context_;
  const Plan& plan_;
  std::vector<std::optional<Buffer>> arenas_;
  std::vector<std::shared_ptr<const Pipeline>> pipelines_;
  std::vector<std::unique_ptr<VkFft>> transforms_;
  std::vector<std::vector<Launch>> steps_;
  Parts parts_{1};
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_PLAN_OBJECTS_H_

#include "wavekiln/runtime/vulkan/plan_objects.h"

#include <cstring>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/driver/pipeline_store.h"

namespace wavekiln::vulkan {

BufferSpan BoundPlan::Span(const Plan::Region& region) const {
  const BufferSpan& arena = arenas_[region.arena];
  return {arena.buffer, arena.offset + region.offset, static_cast<VkDeviceSize>(region.bytes)};
}

void BoundPlan::Record(VkCommandBuffer to) const {
  for (VkBuffer buffer : poisoned_) Poison(to, buffer);
  if (!poisoned_.empty()) FullBarrier(to);
  for (int step = 0; step < std::ssize(steps_); ++step) {
    if (plan_->steps[step].barrier_before) ComputeBarrier(to);
    RecordStep(to, step);
  }
}

absl::StatusOr<std::unique_ptr<PlanObjects>> PlanObjects::Create(Context& context,
                                                                 const Plan& plan) {
  std::unique_ptr<PlanObjects> objects(new PlanObjects(context, plan));
  WK_RETURN_IF_ERROR(objects->AllocateAllButPorts());
  for (const Plan::Step& step : plan.steps) {
    WK_RETURN_IF_ERROR(Within("node '" + step.nodes.back() + "'", objects->AddStep(step)));
  }
  WK_RETURN_IF_ERROR(objects->UploadConstants());
  return objects;
}

absl::StatusOr<VkBuffer> PlanObjects::Allocated(int arena) {
  if (!arenas_[arena]) {
    WK_ASSIGN_OR_RETURN(arenas_[arena], Buffer::Create(context_, plan_.arenas[arena].bytes,
                                                       Buffer::Memory::kDevice));
  }
  return arenas_[arena]->get();
}

absl::Status PlanObjects::AllocateAllButPorts() {
  std::set<int> ports;
  for (const Plan::Port& input : plan_.inputs) ports.insert(input.region.arena);
  for (const Plan::Port& output : plan_.outputs) ports.insert(output.region.arena);
  for (int arena = 0; arena < std::ssize(arenas_); ++arena) {
    if (!ports.contains(arena)) WK_RETURN_IF_ERROR(Allocated(arena).status());
  }
  return absl::OkStatus();
}

absl::Status PlanObjects::UploadConstants() {
  int64_t total = 0;
  for (const Plan::Constant& constant : plan_.constants) total += constant.value.type().bytes();
  if (total == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const Buffer staging,
                      Buffer::Create(context_, total, Buffer::Memory::kUpload));
  WK_ASSIGN_OR_RETURN(const auto commands, Commands::Create(context_));
  return commands->RunOnce([&](VkCommandBuffer to) {
    VkDeviceSize offset = 0;
    for (const auto& [value, region] : plan_.constants) {
      WK_ASSIGN_OR_RETURN(VkBuffer arena, Allocated(region.arena));
      const size_t bytes = value.bytes().size();
      std::memcpy(&staging.mapped()[offset], value.bytes().data(), bytes);
      Copy(to, {staging.get(), offset, bytes},
           {arena, static_cast<VkDeviceSize>(region.offset), bytes});
      offset += bytes;
    }
    return absl::OkStatus();
  });
}

absl::Status PlanObjects::AddStep(const Plan::Step& step) {
  if (const auto* fft = std::get_if<Plan::LibraryFft>(&step.work)) {
    WK_ASSIGN_OR_RETURN(auto transform, VkFft::Create(context_, *fft));
    steps_.push_back(transform->launches());
    transforms_.push_back(std::move(transform));
    return absl::OkStatus();
  }
  const auto& dispatch = std::get<Plan::Dispatch>(step.work);
  WK_ASSIGN_OR_RETURN(pipelines_.emplace_back(),
                      context_.pipelines().Get(context_, dispatch.glsl, step.bindings.size()));
  steps_.push_back({pipelines_.back()->LaunchOf(dispatch.groups_x, dispatch.groups_y)});
  return absl::OkStatus();
}

absl::StatusOr<BoundPlan> PlanObjects::Bind(const std::map<int, BufferSpan>& lent) {
  BoundPlan bound(plan_);
  for (int arena = 0; arena < std::ssize(arenas_); ++arena) {
    if (lent.contains(arena)) {
      bound.arenas_.push_back(lent.at(arena));
      continue;
    }
    WK_ASSIGN_OR_RETURN(VkBuffer own, Allocated(arena));
    bound.arenas_.push_back({own});
    if (plan_.arenas[arena].is_written && context_.instance().validates())
      bound.poisoned_.push_back(own);
  }
  for (size_t step = 0; step < steps_.size(); ++step) {
    std::vector<BufferSpan> spans;
    for (const Plan::Binding& binding : plan_.steps[step].bindings)
      spans.push_back(bound.Span(binding.region));
    WK_ASSIGN_OR_RETURN(auto launches,
                        BoundLaunches::Create(context_.device(), steps_[step], spans));
    bound.steps_.push_back(std::move(launches));
  }
  return bound;
}

int64_t PlanObjects::library_bytes() const {
  int64_t bytes = 0;
  for (const auto& transform : transforms_) bytes += transform->scratch_bytes();
  return bytes;
}

}  // namespace wavekiln::vulkan

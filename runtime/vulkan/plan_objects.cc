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

void BoundPlan::RecordPart(VkCommandBuffer to, size_t part) const {
  if (part == 0 && !poisoned_.empty()) {
    for (VkBuffer buffer : poisoned_) Poison(to, buffer);
    FullBarrier(to);
  }
  for (const LaunchId id : parts()[part]) Record(to, id);
}

absl::StatusOr<std::unique_ptr<PlanObjects>> PlanObjects::Create(Context& context,
                                                                 const Plan& plan) {
  std::unique_ptr<PlanObjects> objects(new PlanObjects(context, plan));
  WK_RETURN_IF_ERROR(objects->AllocateAllButPorts());
  for (const Plan::Step& step : plan.steps) {
    WK_ASSIGN_OR_RETURN(objects->steps_.emplace_back(),
                        Within("node '" + step.nodes.back() + "'", objects->LaunchesOf(step)));
    objects->steps_.back()[0].barrier_before = step.barrier_before;
  }
  objects->DivideIntoParts();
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

absl::StatusOr<std::vector<Launch>> PlanObjects::LaunchesOf(const Plan::Step& step) {
  if (const auto* fft = std::get_if<Plan::LibraryFft>(&step.work)) return LaunchesOf(*fft);
  const auto& dispatch = std::get<Plan::Dispatch>(step.work);
  WK_ASSIGN_OR_RETURN(pipelines_.emplace_back(),
                      context_.pipelines().Get(context_, dispatch, step.bindings.size()));
  return pipelines_.back()->LaunchesOf(dispatch);
}

absl::StatusOr<std::vector<Launch>> PlanObjects::LaunchesOf(const Plan::LibraryFft& fft) {
  std::vector<Launch> launches;
  for (int64_t first = 0; first < fft.batch; first += fft.slice) {
    Plan::LibraryFft slice = fft;
    slice.batch = std::min(fft.slice, fft.batch - first);
    if (first == 0 || slice.batch < fft.slice) {
      WK_ASSIGN_OR_RETURN(transforms_.emplace_back(), VkFft::Create(context_, slice));
    }
    std::ranges::move(transforms_.back()->LaunchesFrom(first), std::back_inserter(launches));
  }
  return launches;
}

void PlanObjects::DivideIntoParts() {
  int64_t work = 0;
  for (int step = 0; step < std::ssize(steps_); ++step) {
    for (int i = 0; const Launch& launch : steps_[step]) {
      if (work > 0 && work + launch.work > context_.adapter().info.limits.max_work) {
        parts_.emplace_back();
        work = 0;
      }
      parts_.back().push_back({step, i++});
      work += launch.work;
    }
  }
}

absl::StatusOr<BoundPlan> PlanObjects::Bind(const std::map<int, BufferSpan>& lent) {
  BoundPlan bound(parts_);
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
  for (const auto& transform : transforms_) bytes += transform->device_bytes();
  return bytes;
}

}  // namespace wavekiln::vulkan

#include "wavekiln/runtime/loaded_plan.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using vulkan::Buffer;

// NaN as a float, and as both halves of a double.
constexpr uint32_t kPoison = 0x7ff7dead;

}  // namespace

absl::StatusOr<std::unique_ptr<LoadedPlan>> LoadedPlan::Create(vulkan::Context& context,
                                                               const Plan& plan,
                                                               vulkan::Commands& commands) {
  std::unique_ptr<LoadedPlan> loaded(new LoadedPlan(context, plan));
  for (const Plan::Arena& arena : plan.arenas) {
    WK_ASSIGN_OR_RETURN(Buffer buffer,
                        Buffer::Create(context, arena.bytes, Buffer::Memory::kDevice));
    loaded->arenas_.push_back(std::move(buffer));
  }
  for (const Plan::Step& step : plan.steps) {
    WK_RETURN_IF_ERROR(Within("node '" + step.nodes.back() + "'", loaded->AddStep(step)));
  }
  WK_RETURN_IF_ERROR(loaded->UploadConstants(commands));
  return loaded;
}

vulkan::BufferSpan LoadedPlan::Span(const Plan::Region& region) const {
  return {arenas_[region.arena].get(), static_cast<VkDeviceSize>(region.offset),
          static_cast<VkDeviceSize>(region.bytes)};
}

absl::Status LoadedPlan::UploadConstants(vulkan::Commands& commands) {
  int64_t total = 0;
  for (const Plan::Constant& constant : plan_.constants) total += constant.value.type().bytes();
  if (total == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const Buffer staging,
                      Buffer::Create(context_, total, Buffer::Memory::kUpload));
  return commands.RunOnce([&](VkCommandBuffer to) {
    VkDeviceSize offset = 0;
    for (const auto& [value, region] : plan_.constants) {
      std::memcpy(&staging.mapped()[offset], value.bytes().data(), value.bytes().size());
      vulkan::Copy(to, {staging.get(), offset, value.bytes().size()}, Span(region));
      offset += value.bytes().size();
    }
    return absl::OkStatus();
  });
}

absl::Status LoadedPlan::AddStep(const Plan::Step& step) {
  std::vector<vulkan::BufferSpan> spans;
  for (const Plan::Binding& binding : step.bindings) spans.push_back(Span(binding.region));
  if (const auto* fft = std::get_if<Plan::LibraryFft>(&step.work)) {
    WK_ASSIGN_OR_RETURN(auto library, vulkan::VkFft::Create(context_, *fft, spans[0], spans[1]));
    steps_.emplace_back(std::move(library));
    return absl::OkStatus();
  }
  const std::string& glsl = std::get<Plan::Dispatch>(step.work).glsl;
  if (!pipelines_.contains(glsl)) {
    WK_ASSIGN_OR_RETURN(auto pipeline, vulkan::Pipeline::Create(context_, glsl, spans.size()));
    pipelines_.emplace(glsl, std::move(pipeline));
  }
  WK_ASSIGN_OR_RETURN(auto bound, pipelines_.at(glsl).Bind(spans));
  steps_.emplace_back(std::move(bound));
  return absl::OkStatus();
}

absl::Status LoadedPlan::RecordStep(VkCommandBuffer to, int step) {
  const auto* dispatch = std::get_if<Plan::Dispatch>(&plan_.steps[step].work);
  if (dispatch == nullptr)
    return std::get<std::unique_ptr<vulkan::VkFft>>(steps_[step])->Record(to);
  std::get<vulkan::BoundPipeline>(steps_[step])
      .Dispatch(to, dispatch->groups_x, dispatch->groups_y);
  return absl::OkStatus();
}

absl::Status LoadedPlan::Record(VkCommandBuffer to) {
  if (context_.instance().validates()) {
    for (size_t i = 0; i < arenas_.size(); ++i) {
      if (plan_.arenas[i].is_written)
        vkCmdFillBuffer(to, arenas_[i].get(), 0, VK_WHOLE_SIZE, kPoison);
    }
    vulkan::FullBarrier(to);
  }
  for (int step = 0; step < std::ssize(steps_); ++step) {
    if (plan_.steps[step].barrier_before) vulkan::ComputeBarrier(to);
    WK_RETURN_IF_ERROR(RecordStep(to, step));
  }
  return absl::OkStatus();
}

int64_t LoadedPlan::library_bytes() const {
  int64_t bytes = 0;
  for (const auto& step : steps_) {
    if (const auto* fft = std::get_if<std::unique_ptr<vulkan::VkFft>>(&step))
      bytes += (*fft)->scratch_bytes();
  }
  return bytes;
}

}  // namespace wavekiln

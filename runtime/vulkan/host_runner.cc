#include "wavekiln/runtime/vulkan/host_runner.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::unique_ptr<HostRunner>> HostRunner::Create(Context& context, const Plan& plan,
                                                               PlanObjects& objects) {
  WK_ASSIGN_OR_RETURN(BoundPlan bound, objects.Bind());
  std::unique_ptr<HostRunner> runner(new HostRunner(plan, std::move(bound)));
  WK_ASSIGN_OR_RETURN(runner->commands_, Commands::Create(context));
  WK_ASSIGN_OR_RETURN(runner->inputs_,
                      runner->Stage(context, plan.inputs, Buffer::Memory::kUpload));
  WK_ASSIGN_OR_RETURN(runner->outputs_,
                      runner->Stage(context, plan.outputs, Buffer::Memory::kDownload));
  WK_ASSIGN_OR_RETURN(runner->checks_,
                      runner->Stage(context, plan.checks, Buffer::Memory::kDownload));
  WK_RETURN_IF_ERROR(runner->Record());
  return runner;
}

absl::StatusOr<std::vector<HostRunner::Transfer>> HostRunner::Stage(
    Context& context, const std::vector<Plan::Port>& ports, Buffer::Memory memory) const {
  std::vector<Transfer> transfers;
  for (const auto& [name, region] : ports) {
    WK_ASSIGN_OR_RETURN(Buffer staging, Buffer::Create(context, region.bytes, memory));
    transfers.push_back({name, bound_.Span(region), std::move(staging)});
  }
  return transfers;
}

absl::Status HostRunner::Record() {
  const auto upload = [&](VkCommandBuffer to) {
    for (const Transfer& input : inputs_) Copy(to, input.staging.whole(), input.device);
    return absl::OkStatus();
  };
  const auto compute = [&](VkCommandBuffer to) {
    bound_.Record(to);
    return absl::OkStatus();
  };
  const auto download = [&](VkCommandBuffer to) {
    for (const auto* list : {&outputs_, &checks_}) {
      for (const Transfer& result : *list) Copy(to, result.device, result.staging.whole());
    }
    HostBarrier(to);
    return absl::OkStatus();
  };
  WK_ASSIGN_OR_RETURN(upload_, commands_->Record(upload));
  WK_ASSIGN_OR_RETURN(compute_, commands_->Record(compute));
  WK_ASSIGN_OR_RETURN(download_, commands_->Record(download));
  return absl::OkStatus();
}

absl::Status HostRunner::Run(const backend::HostPorts& ports) {
  for (size_t i = 0; const auto& [name, device, staging] : inputs_)
    std::memcpy(staging.mapped().data(), ports.inputs[i++].get(), device.range);
  WK_RETURN_IF_ERROR(commands_->SubmitAndWait({upload_, compute_, download_}));
  for (const Transfer& check : checks_)
    WK_RETURN_IF_ERROR(backend::ReadCheck(check.name, check.staging.mapped().data()));
  for (size_t i = 0; const auto& [name, device, staging] : outputs_)
    std::memcpy(ports.outputs[i++], staging.mapped().data(), device.range);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> HostRunner::Profile() {
  return commands_->Time(static_cast<int>(plan_.steps.size()),
                         [&](VkCommandBuffer to, int step) { bound_.RecordStep(to, step); });
}

}  // namespace wavekiln::vulkan

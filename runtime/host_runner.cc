#include "wavekiln/runtime/host_runner.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln {

using vulkan::Buffer;

absl::StatusOr<std::unique_ptr<HostRunner>> HostRunner::Create(vulkan::Context& context,
                                                               const Plan& plan,
                                                               LoadedPlan& loaded) {
  WK_ASSIGN_OR_RETURN(BoundPlan bound, loaded.Bind());
  std::unique_ptr<HostRunner> runner(new HostRunner(plan, std::move(bound)));
  WK_ASSIGN_OR_RETURN(runner->commands_, vulkan::Commands::Create(context));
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
    vulkan::Context& context, const std::vector<Plan::Port>& ports, Buffer::Memory memory) const {
  std::vector<Transfer> transfers;
  for (const auto& [name, region] : ports) {
    WK_ASSIGN_OR_RETURN(Buffer staging, Buffer::Create(context, region.bytes, memory));
    transfers.push_back({name, bound_.Span(region), std::move(staging)});
  }
  return transfers;
}

absl::Status HostRunner::Record() {
  const auto upload = [&](VkCommandBuffer to) {
    for (const Transfer& input : inputs_) vulkan::Copy(to, input.staging.whole(), input.device);
    return absl::OkStatus();
  };
  const auto compute = [&](VkCommandBuffer to) {
    bound_.Record(to);
    return absl::OkStatus();
  };
  const auto download = [&](VkCommandBuffer to) {
    for (const auto* list : {&outputs_, &checks_}) {
      for (const Transfer& result : *list) vulkan::Copy(to, result.device, result.staging.whole());
    }
    vulkan::HostBarrier(to);
    return absl::OkStatus();
  };
  WK_ASSIGN_OR_RETURN(upload_, commands_->Record(upload));
  WK_ASSIGN_OR_RETURN(compute_, commands_->Record(compute));
  WK_ASSIGN_OR_RETURN(download_, commands_->Record(download));
  return absl::OkStatus();
}

absl::Status HostRunner::Run(const TensorMap& inputs, TensorMap& outputs) {
  for (const auto& [name, device, staging] : inputs_) {
    std::memcpy(staging.mapped().data(), inputs.at(name).bytes().data(), device.range);
  }
  WK_RETURN_IF_ERROR(commands_->SubmitAndWait({upload_, compute_, download_}));
  for (const Transfer& check : checks_) WK_RETURN_IF_ERROR(ReadCheck(check.name, check.staging));

  for (const auto& [name, type] : plan_.signature.outputs) {
    const auto earlier = outputs.find(name);
    if (earlier == outputs.end() || earlier->second.type() != type)
      outputs.insert_or_assign(name, Tensor(type));
  }
  for (const auto& [name, device, staging] : outputs_) {
    std::memcpy(outputs.at(name).mutable_bytes().data(), staging.mapped().data(), device.range);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> HostRunner::Profile() {
  return commands_->Time(static_cast<int>(plan_.steps.size()),
                         [&](VkCommandBuffer to, int step) { bound_.RecordStep(to, step); });
}

absl::Status ReadCheck(const std::string& message, const Buffer& staging) {
  int32_t failed = 0;
  std::memcpy(&failed, staging.mapped().data(), sizeof(failed));
  return failed == 0 ? absl::OkStatus() : Invalid(message);
}

}  // namespace wavekiln

#include "wavekiln/runtime/vulkan/host_runner.h"

#include <cstring>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::unique_ptr<HostRunner>> HostRunner::Create(Context& context, const Plan& plan,
                                                               PlanObjects& objects) {
  std::unique_ptr<HostRunner> runner(new HostRunner(context, plan));
  WK_RETURN_IF_ERROR(runner->AllocatePorts(objects));
  WK_ASSIGN_OR_RETURN(runner->commands_, Commands::Create(context));
  WK_ASSIGN_OR_RETURN(runner->inputs_, runner->Stage(plan.inputs, Buffer::Memory::kUpload));
  WK_ASSIGN_OR_RETURN(runner->outputs_, runner->Stage(plan.outputs, Buffer::Memory::kDownload));
  WK_ASSIGN_OR_RETURN(runner->checks_, runner->Stage(plan.checks, Buffer::Memory::kDownload));
  WK_RETURN_IF_ERROR(runner->Record());
  return runner;
}

absl::Status HostRunner::AllocatePorts(PlanObjects& objects) {
  std::map<int, BufferSpan> lent;
  for (const auto* ports : {&plan_.inputs, &plan_.outputs}) {
    for (const Plan::Port& port : *ports) {
      const int arena = port.region.arena;
      if (lent.contains(arena) || (ports == &plan_.outputs && !plan_.arenas[arena].is_written))
        continue;
      WK_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Create(context_, plan_.arenas[arena].bytes,
                                                        Buffer::Memory::kDevice));
      lent.emplace(arena, buffer.whole());
      arenas_.emplace(arena, std::move(buffer));
    }
  }
  WK_ASSIGN_OR_RETURN(bound_, objects.Bind(lent));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<HostRunner::Transfer>> HostRunner::Stage(
    const std::vector<Plan::Port>& ports, Buffer::Memory memory) const {
  std::vector<Transfer> transfers;
  for (const auto& [name, region] : ports) {
    const auto own = arenas_.find(region.arena);
    if (own != arenas_.end() && (memory == Buffer::Memory::kUpload ? own->second.is_writable()
                                                                   : own->second.is_readable())) {
      transfers.push_back({bound_->Span(region), &own->second.mapped()[region.offset]});
      continue;
    }
    WK_ASSIGN_OR_RETURN(Buffer staging, Buffer::Create(context_, region.bytes, memory));
    transfers.push_back({bound_->Span(region), staging.mapped().data(), std::move(staging)});
  }
  return transfers;
}

void HostRunner::RecordUploads(VkCommandBuffer to) const {
  for (const auto& [arena, buffer] : arenas_) {
    if (plan_.arenas[arena].is_written && context_.instance().validates()) Poison(to, buffer.get());
  }
  for (const Transfer& input : inputs_) {
    if (input.staging) Copy(to, input.staging->whole(), input.device);
  }
  FullBarrier(to);
}

void HostRunner::RecordDownloads(VkCommandBuffer to) const {
  FullBarrier(to);
  for (const auto* list : {&outputs_, &checks_}) {
    for (const Transfer& result : *list) {
      if (result.staging) Copy(to, result.device, result.staging->whole());
    }
  }
  HostBarrier(to);
}

absl::Status HostRunner::Record() {
  const size_t parts = bound_->parts().size();
  for (auto* buffers : {&run_, &replay_}) {
    for (size_t part = 0; part < parts; ++part) {
      WK_ASSIGN_OR_RETURN(buffers->emplace_back(), commands_->Record([&](VkCommandBuffer to) {
        if (buffers == &run_ && part == 0) RecordUploads(to);
        bound_->RecordPart(to, part);
        if (buffers == &run_ && part + 1 == parts) RecordDownloads(to);
        return absl::OkStatus();
      }));
    }
  }
  return absl::OkStatus();
}

absl::Status HostRunner::Run(const backend::HostPorts& ports) {
  for (size_t i = 0; const Transfer& input : inputs_)
    std::memcpy(input.host, ports.inputs[i++].get(), input.device.range);
  const size_t at_once = ports.progress ? 1 : run_.size();
  for (size_t done = 0; done < run_.size(); done += at_once) {
    if (ports.progress)
      WK_RETURN_IF_ERROR(
          ports.progress(static_cast<double>(done) / static_cast<double>(run_.size())));
    WK_RETURN_IF_ERROR(commands_->SubmitAndWait(std::span(run_).subspan(done, at_once)));
  }
  for (size_t i = 0; const Transfer& check : checks_)
    WK_RETURN_IF_ERROR(backend::ReadCheck(plan_.checks[i++].name, check.host));
  for (size_t i = 0; const Transfer& output : outputs_)
    std::memcpy(ports.outputs[i++], output.host, output.device.range);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> HostRunner::Profile() {
  std::vector<double> steps(plan_.steps.size());
  for (const std::vector<LaunchId>& part : bound_->parts()) {
    WK_ASSIGN_OR_RETURN(
        const std::vector<double> seconds,
        commands_->Time(static_cast<int>(part.size()),
                        [&](VkCommandBuffer to, int i) { bound_->Record(to, part[i]); }));
    for (size_t i = 0; i < part.size(); ++i) steps[part[i].step] += seconds[i];
  }
  return steps;
}

}  // namespace wavekiln::vulkan

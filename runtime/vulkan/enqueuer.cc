#include "wavekiln/runtime/vulkan/enqueuer.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device_memory.h"

namespace wavekiln::vulkan {
namespace {

void Update(VkCommandBuffer to, const BufferSpan& target, const Tensor& source) {
  std::vector<std::byte> words(source.bytes().begin(), source.bytes().end());
  words.resize(CeilDiv(std::ssize(words), 4) * 4);
  vkCmdUpdateBuffer(to, target.buffer, target.offset, words.size(), words.data());
}

}  // namespace

absl::StatusOr<std::shared_ptr<const BoundPlan>> Enqueuer::Bind(const backend::DevicePorts& ports) {
  Key key;
  std::map<int, BufferSpan> lent;
  const auto lend = [&](const Plan::Port& port, const backend::Span& span) {
    key.emplace(port.region.arena, std::pair(DeviceMemory::Of(*span.buffer).id(), span.offset));
    lent.emplace(port.region.arena, BindingOf(span));
  };
  for (const Plan::Port& port : plan_.inputs) {
    if (ports.inputs.contains(port.name)) lend(port, ports.inputs.at(port.name));
  }
  for (const Plan::Port& port : plan_.outputs) {
    if (plan_.arenas[port.region.arena].is_written) lend(port, ports.outputs.at(port.name));
  }

  if (const auto* found = recent_.Find(key)) return *found;
  WK_ASSIGN_OR_RETURN(BoundPlan bound, objects_.Bind(lent));
  return recent_.Add(std::move(key), std::make_shared<BoundPlan>(std::move(bound)));
}

absl::Status Enqueuer::Enqueue(const backend::DevicePorts& ports, WorkQueue& queue,
                               const std::shared_ptr<const void>& owner) {
  WK_ASSIGN_OR_RETURN(const auto bound, Bind(ports));
  for (size_t part = 0; part < bound->parts().size(); ++part) {
    WK_RETURN_IF_ERROR(queue.Add([&](Work& work) {
      work.Keep(owner);
      work.Keep(bound);
      for (const auto* spans : {&ports.inputs, &ports.outputs}) {
        for (const auto& [name, span] : *spans) work.Keep(DeviceMemory::Claim(span.buffer));
      }
      if (part == 0) RecordSmallInputs(ports, *bound, work.commands());
      bound->RecordPart(work.commands(), part);
      return part + 1 == bound->parts().size() ? RecordCopies(ports, *bound, work)
                                               : absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

void Enqueuer::RecordSmallInputs(const backend::DevicePorts& ports, const BoundPlan& bound,
                                 VkCommandBuffer to) const {
  for (const auto& [name, region] : plan_.inputs) {
    if (ports.small_inputs.contains(name))
      Update(to, bound.Span(region), ports.small_inputs.at(name));
  }
  if (!ports.small_inputs.empty()) FullBarrier(to);
}

absl::Status Enqueuer::RecordCopies(const backend::DevicePorts& ports, const BoundPlan& bound,
                                    Work& work) const {
  // No step writes an output that is an input, a constant, or the same as another output.
  std::vector<std::pair<BufferSpan, BufferSpan>> copies;
  for (const auto& [name, region] : plan_.outputs) {
    const BufferSpan source = bound.Span(region);
    const BufferSpan target = BindingOf(ports.outputs.at(name));
    if (source.buffer != target.buffer || source.offset != target.offset)
      copies.emplace_back(source, target);
  }
  for (const Plan::Port& check : plan_.checks) {
    WK_ASSIGN_OR_RETURN(const Buffer* staging,
                        work.Stage(check.region.bytes, Buffer::Memory::kDownload));
    copies.emplace_back(bound.Span(check.region), staging->whole());
    work.Then([message = check.name, staging] {
      return backend::ReadCheck(message, staging->mapped().data());
    });
  }
  if (!copies.empty()) FullBarrier(work.commands());
  for (const auto& [source, target] : copies) Copy(work.commands(), source, target);
  return absl::OkStatus();
}

}  // namespace wavekiln::vulkan

#include "wavekiln/runtime/enqueuer.h"

#include <algorithm>
#include <bit>
#include <set>

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/device_memory.h"
#include "wavekiln/runtime/host_runner.h"

namespace wavekiln {
namespace {

constexpr size_t kMostRecent = 32;
// The limit of vkCmdUpdateBuffer.
constexpr int64_t kMostSmallBytes = 65536;

// A tensor that is not empty, from its first byte to its last.
struct Stretch {
  const DeviceTensorMap::value_type* entry;
  std::pair<uint64_t, int64_t> start;  // A buffer and an offset.
  std::pair<uint64_t, int64_t> end;
};

std::vector<Stretch> InOrderOfStart(const DeviceTensorMap& tensors) {
  std::vector<Stretch> stretches;
  stretches.reserve(tensors.size());
  for (const auto& entry : tensors) {
    const DeviceTensor& tensor = entry.second;
    if (tensor.elements() == 0) continue;
    const auto buffer = std::bit_cast<uint64_t>(tensor.memory()->buffer);
    stretches.push_back(
        {&entry, {buffer, tensor.offset()}, {buffer, tensor.offset() + tensor.extent_bytes()}});
  }
  std::ranges::sort(stretches, {}, &Stretch::start);
  return stretches;
}

// The names of each tensor of `a` and each of `b` whose stretches intersect.
std::set<std::pair<std::string, std::string>> Meetings(const DeviceTensorMap& a,
                                                       const DeviceTensorMap& b) {
  const std::vector<Stretch> as = InOrderOfStart(a);
  const std::vector<Stretch> bs = InOrderOfStart(b);
  std::set<std::pair<std::string, std::string>> names;
  // Whichever starts first meets all that start before it ends.
  for (auto x = as.begin(), y = bs.begin(); x != as.end() && y != bs.end();) {
    if (x->start < y->start) {
      for (auto next = y; next != bs.end() && next->start < x->end; ++next)
        names.emplace(x->entry->first, next->entry->first);
      ++x;
    } else {
      for (auto next = x; next != as.end() && next->start < y->end; ++next)
        names.emplace(next->entry->first, y->entry->first);
      ++y;
    }
  }
  return names;
}

std::map<std::string, Layout> LayoutsOf(const DeviceTensorMap& tensors) {
  std::map<std::string, Layout> layouts;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.elements() > 0 && !LayoutOf(tensor).IsDense(tensor.shape()))
      layouts.emplace(name, LayoutOf(tensor));
  }
  return layouts;
}

absl::Status CheckOutputs(const TypeMap& wanted, const DeviceTensorMap& outputs) {
  for (const auto& [name, tensor] : outputs) {
    if (!wanted.contains(name)) return UnknownName("output", name, KeysOf(wanted));
    if (tensor.type() != wanted.at(name)) {
      return Invalid("output '", name, "' is ", ToString(wanted.at(name)), ", but its tensor is ",
                     ToString(tensor.type()));
    }
  }
  for (const auto& [first, second] : Meetings(outputs, outputs)) {
    const DeviceTensor& a = outputs.at(first);
    const DeviceTensor& b = outputs.at(second);
    if (first < second && (a.offset() == b.offset() || (a.is_dense() && b.is_dense())))
      return Invalid("outputs '", first, "' and '", second, "' share memory");
  }
  for (const auto& [name, type] : wanted) {
    if (!outputs.contains(name))
      return Invalid("output '", name, "' needs a tensor of ", ToString(type));
  }
  return absl::OkStatus();
}

void Update(VkCommandBuffer to, const vulkan::BufferSpan& target, const Tensor& source) {
  std::vector<std::byte> words(source.bytes().begin(), source.bytes().end());
  words.resize(CeilDiv(std::ssize(words), 4) * 4);
  vkCmdUpdateBuffer(to, target.buffer, target.offset, words.size(), words.data());
}

}  // namespace

Placement PlacementOf(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs) {
  Placement placement{LayoutsOf(inputs), LayoutsOf(outputs)};
  for (const auto& [output, input] : Meetings(outputs, inputs)) {
    placement.overlaps.push_back(
        {output, input, outputs.at(output).offset() == inputs.at(input).offset()});
  }
  return placement;
}

absl::Status Arguments::Check(const Plan& plan, const vulkan::Context& context) const {
  TypeMap types = TypesOf(small_inputs);
  for (const auto& [name, type] : types) {
    if (type.bytes() <= kMostSmallBytes) continue;
    return PastLimit("input '", name, "' has ", FormatBytes(type.bytes()),
                     ", but a small input has at most ", FormatBytes(kMostSmallBytes),
                     "; upload it");
  }
  for (const auto& [name, tensor] : inputs) {
    if (!types.emplace(name, tensor.type()).second)
      return Invalid("input '", name, "' is given twice");
  }
  WK_RETURN_IF_ERROR(plan.signature.Check(types));
  WK_RETURN_IF_ERROR(CheckOutputs(plan.signature.outputs, outputs));
  for (const auto* tensors : {&inputs, &outputs}) {
    for (const auto& [name, tensor] : *tensors) {
      if (tensor.elements() > 0)
        WK_RETURN_IF_ERROR(Within("'" + name + "'", CheckOn(context, tensor)));
    }
  }
  if (PlacementOf(inputs, outputs) != plan.placement) {
    return Invalid(
        "the tensors differ in strides, alignment or overlap from those that the graph was "
        "compiled for; compile it with OptionsFor(inputs, outputs)");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const BoundPlan>> Enqueuer::Bind(const Arguments& arguments) {
  Key key;
  std::map<int, vulkan::BufferSpan> lent;
  const auto lend = [&](const Plan::Port& port, const DeviceTensor& tensor) {
    key.emplace(port.region.arena, std::pair(tensor.memory()->id, tensor.offset()));
    lent.emplace(port.region.arena, BindingOf(tensor));
  };
  for (const Plan::Port& port : plan_.inputs) {
    if (arguments.inputs.contains(port.name)) lend(port, arguments.inputs.at(port.name));
  }
  for (const Plan::Port& port : plan_.outputs) {
    if (plan_.arenas[port.region.arena].is_written) lend(port, arguments.outputs.at(port.name));
  }

  const auto found =
      std::ranges::find_if(recent_, [&](const auto& entry) { return entry.first == key; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    WK_ASSIGN_OR_RETURN(BoundPlan bound, loaded_.Bind(lent));
    recent_.emplace_front(std::move(key), std::make_shared<BoundPlan>(std::move(bound)));
    if (recent_.size() > kMostRecent) recent_.pop_back();
  }
  return recent_.front().second;
}

absl::Status Enqueuer::Record(const Arguments& arguments, Work& work) {
  WK_ASSIGN_OR_RETURN(const auto bound, Bind(arguments));
  work.Keep(bound);
  for (const auto* tensors : {&arguments.inputs, &arguments.outputs}) {
    for (const auto& [name, tensor] : *tensors) work.Keep(tensor.memory());
  }

  VkCommandBuffer to = work.commands();
  for (const auto& [name, region] : plan_.inputs) {
    if (arguments.small_inputs.contains(name))
      Update(to, bound->Span(region), arguments.small_inputs.at(name));
  }
  if (!arguments.small_inputs.empty()) vulkan::FullBarrier(to);
  bound->Record(to);

  // No step writes an output that is an input, a constant, or the same as another output.
  std::vector<std::pair<vulkan::BufferSpan, vulkan::BufferSpan>> copies;
  for (const auto& [name, region] : plan_.outputs) {
    const vulkan::BufferSpan source = bound->Span(region);
    const vulkan::BufferSpan target = BindingOf(arguments.outputs.at(name));
    if (source.buffer != target.buffer || source.offset != target.offset)
      copies.emplace_back(source, target);
  }
  for (const Plan::Port& check : plan_.checks) {
    WK_ASSIGN_OR_RETURN(const vulkan::Buffer* staging,
                        work.Stage(check.region.bytes, vulkan::Buffer::Memory::kDownload));
    copies.emplace_back(bound->Span(check.region), staging->whole());
    work.Then([message = check.name, staging] { return ReadCheck(message, *staging); });
  }
  if (!copies.empty()) vulkan::FullBarrier(to);
  for (const auto& [source, target] : copies) vulkan::Copy(to, source, target);
  return absl::OkStatus();
}

}  // namespace wavekiln

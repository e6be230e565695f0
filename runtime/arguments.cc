#include "wavekiln/runtime/arguments.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// As much as Vulkan can put in a command.
constexpr int64_t kMostSmallBytes = 65536;

int64_t LeadBytes(const DeviceTensor& tensor) {
  return tensor.offset() % tensor.memory()->device().info().limits.binding_alignment;
}

bool StartTogether(const DeviceTensor& a, const DeviceTensor& b) {
  return a.memory()->AddressOf(a.offset()) == b.memory()->AddressOf(b.offset());
}

// A tensor that is not empty, from its first byte to its last.
struct Stretch {
  const DeviceTensorMap::value_type* entry;
  backend::Buffer::Address start;
  backend::Buffer::Address end;
};

std::vector<Stretch> InOrderOfStart(const DeviceTensorMap& tensors) {
  std::vector<Stretch> stretches;
  stretches.reserve(tensors.size());
  for (const auto& entry : tensors) {
    const DeviceTensor& tensor = entry.second;
    if (tensor.elements() == 0) continue;
    stretches.push_back({&entry, tensor.memory()->AddressOf(tensor.offset()),
                         tensor.memory()->AddressOf(tensor.offset() + tensor.extent_bytes())});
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
    if (first < second && (StartTogether(a, b) || (a.is_dense() && b.is_dense())))
      return Invalid("outputs '", first, "' and '", second, "' share memory");
  }
  for (const auto& [name, type] : wanted) {
    if (!outputs.contains(name))
      return Invalid("output '", name, "' needs a tensor of ", ToString(type));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, backend::Span>> BindingsOf(const backend::Device& device,
                                                                const DeviceTensorMap& tensors) {
  std::map<std::string, backend::Span> spans;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.elements() == 0) continue;
    WK_RETURN_IF_ERROR(Within("'" + name + "'", CheckOn(device, tensor)));
    const int64_t lead = LeadBytes(tensor);
    spans[name] = {tensor.memory(), tensor.offset() - lead, lead + tensor.extent_bytes()};
  }
  return spans;
}

}  // namespace

Layout LayoutOf(const DeviceTensor& tensor) {
  return {tensor.strides(), LeadBytes(tensor) / SizeOf(tensor.dtype())};
}

absl::Status CheckOn(const backend::Device& device, const DeviceTensor& tensor) {
  if (&tensor.memory()->device() == &device) return absl::OkStatus();
  return Invalid("the tensor ", ToString(tensor.type()), " is on another Device than the stream");
}

Placement PlacementOf(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs) {
  Placement placement{LayoutsOf(inputs), LayoutsOf(outputs)};
  for (const auto& [output, input] : Meetings(outputs, inputs)) {
    placement.overlaps.push_back(
        {output, input, StartTogether(outputs.at(output), inputs.at(input))});
  }
  return placement;
}

absl::StatusOr<backend::DevicePorts> CheckedPorts(const backend::LoadedPlan& loaded,
                                                  const DeviceTensorMap& inputs,
                                                  const DeviceTensorMap& outputs,
                                                  const TensorMap& small_inputs) {
  const Plan& plan = loaded.plan();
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
  WK_ASSIGN_OR_RETURN(auto sources, BindingsOf(loaded.device(), inputs));
  WK_ASSIGN_OR_RETURN(auto targets, BindingsOf(loaded.device(), outputs));
  if (PlacementOf(inputs, outputs) != plan.placement) {
    return Invalid(
        "the tensors differ in strides, alignment or overlap from those that the graph was "
        "compiled for; compile it with OptionsFor(inputs, outputs)");
  }
  return backend::DevicePorts{std::move(sources), std::move(targets), small_inputs};
}

}  // namespace wavekiln

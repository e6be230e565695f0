#include "wavekiln/tools/jobs/descriptions.h"

#include <array>
#include <sstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/spelling.h"

namespace wavekiln {

std::string DescribeDevice(const DeviceInfo& device, bool is_default) {
  constexpr std::array kKinds = {"discrete GPU", "integrated GPU", "virtual GPU", "other device",
                                 "software, runs on the CPU"};
  const auto yes = [](bool has) { return has ? "yes" : "no"; };
  const DeviceLimits& limits = device.limits;
  const std::string title = absl::StrCat(device.index >= 0 ? absl::StrCat(device.index, ": ") : "",
                                         device.name, is_default ? " (default)" : "");
  if (device.kind == DeviceKind::kCpu) {
    return absl::StrFormat(
        "%s\n   vector code for this processor; instruction set %s\n   memory %s; %d cores\n",
        title, device.driver, FormatBytes(device.memory_bytes), limits.max_threads);
  }
  return absl::StrFormat(
      "%s\n   %s; driver %s\n   memory %s, largest tensor %s, shared memory %s\n"
      "   %d threads in a workgroup, %d in a subgroup; %d buffers in a kernel\n"
      "   float64 %s, int64 %s, 8-bit storage %s, 16-bit storage %s\n",
      title, kKinds[static_cast<int>(device.kind)], device.driver, FormatBytes(device.memory_bytes),
      FormatBytes(limits.max_binding_bytes), FormatBytes(limits.shared_bytes), limits.max_threads,
      limits.subgroup_size, limits.max_bindings, yes(limits.float64), yes(limits.int64),
      yes(limits.storage8), yes(limits.storage16));
}

std::string DescribePlan(const Plan& plan, const DeviceInfo& device) {
  std::ostringstream text;
  text << plan.steps.size() << (plan.steps.size() == 1 ? " step and " : " steps and ")
       << FormatBytes(plan.device_bytes()) << " of device memory on " << device.name
       << (device.kind == DeviceKind::kSoftware ? ", a software device\n" : "\n");
  for (const auto& [name, type] : plan.signature.inputs)
    text << "input  " << name << ": " << ToString(type) << "\n";
  for (const auto& [name, type] : plan.signature.outputs)
    text << "output " << name << ": " << ToString(type) << "\n";
  for (int number = 1; const Plan::Step& step : plan.steps) {
    text << absl::StreamFormat("\n%d. %s %s\n   nodes: %s\n   reads %s, writes %s\n", number++,
                               step.kind, step.detail, absl::StrJoin(step.nodes, ", "),
                               FormatBytes(BytesMoved(step, false)),
                               FormatBytes(BytesMoved(step, true)))
         << "   ends since its result " << step.why << "\n";
  }
  return text.str();
}

std::string DescribePass(const std::vector<PassPlan>& passes, int number) {
  return absl::StrCat("Pass ", number, " of ", passes.size(), ", in ", passes[number - 1].blocks,
                      " blocks. Each is:\n");
}

std::string DescribeGraph(const Graph& graph) {
  const auto plain = [](std::string* text, const Attr& size) {
    *text += size.get<std::string>() != nullptr ? *size.get<std::string>() : size.ToString();
  };
  std::vector<std::string> inputs;
  for (const auto& input : graph.data().inputs) {
    const InputSpec& spec = input.spec;
    std::string type = absl::StrJoin(spec.dtypes, "|", [](std::string* text, DType dtype) {
      absl::StrAppend(text, Name(dtype));
    });
    if (spec.shape) absl::StrAppend(&type, "[", absl::StrJoin(*spec.shape, ", ", plain), "]");
    inputs.push_back(absl::StrCat(spec.name, type.empty() ? "" : ": ", type));
  }
  for (const auto& [name, fallback] : graph.data().params)
    inputs.push_back(absl::StrCat(name, "=", fallback ? fallback->ToString() : "?"));
  return absl::StrCat(absl::StrJoin(inputs, ", "), " -> ",
                      absl::StrJoin(NamesOf(graph.data().outputs), ", "));
}

std::string DescribeValues(const AttrDef& attr) {
  std::string text = attr.choices.empty() ? Describe(attr.kind) : absl::StrJoin(attr.choices, ", ");
  if (attr.fallback) absl::StrAppend(&text, "; default ", attr.fallback->ToString());
  return attr.required ? text + "; required" : text;
}

int64_t BytesMoved(const Plan::Step& step, bool written) {
  int64_t bytes = 0;
  for (const Plan::Binding& binding : step.bindings)
    bytes += binding.is_written == written ? binding.region.bytes : 0;
  return bytes;
}

}  // namespace wavekiln

#include <array>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::cli {

std::string DescribeDevice(const DeviceInfo& device, bool is_default) {
  constexpr std::array kKinds = {"discrete GPU", "integrated GPU", "virtual GPU", "other device",
                                 "software, runs on the CPU"};
  const auto yes = [](bool has) { return has ? "yes" : "no"; };
  const DeviceLimits& limits = device.limits;
  return absl::StrFormat(
      "%d: %s%s\n   %s; driver %s\n   memory %s, largest tensor %s, shared memory %s\n"
      "   %d threads in a workgroup, %d in a subgroup; %d buffers in a kernel\n"
      "   float64 %s, int64 %s, 8-bit storage %s, 16-bit storage %s\n",
      device.index, device.name, is_default ? " (default)" : "",
      kKinds[static_cast<int>(device.kind)], device.driver, FormatBytes(device.memory_bytes),
      FormatBytes(limits.max_binding_bytes), FormatBytes(limits.shared_bytes), limits.max_threads,
      limits.subgroup_size, limits.max_bindings, yes(limits.float64), yes(limits.int64),
      yes(limits.storage8), yes(limits.storage16));
}

absl::Status PrintDevices() {
  WK_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, ListDevices());
  WK_ASSIGN_OR_RETURN(const int best, ChooseDevice(devices, ""));
  for (const DeviceInfo& device : devices)
    std::cout << DescribeDevice(device, device.index == best);
  return absl::OkStatus();
}

std::string DescribeValues(const AttrDef& attr) {
  std::string text = attr.choices.empty() ? Describe(attr.kind) : absl::StrJoin(attr.choices, ", ");
  if (attr.fallback) absl::StrAppend(&text, "; default ", attr.fallback->ToString());
  return attr.required ? text + "; required" : text;
}

std::string DescribeCall(const OpDef& op) {
  return absl::StrCat(op.name, "(", absl::StrJoin(op.inputs, ", "), op.variadic ? "...)" : ")");
}

absl::Status PrintOps(const std::string& name) {
  if (name.empty()) {
    for (const OpDef& op : StandardOps().ops())
      std::cout << absl::StreamFormat("%-23s %s\n", op.name, op.doc);
    return absl::OkStatus();
  }
  WK_ASSIGN_OR_RETURN(const OpDef* op, StandardOps().Find(name));
  std::cout << DescribeCall(*op) << "\n  " << op->doc << "\n";
  for (const AttrDef& attr : op->attrs) {
    std::cout << "\n  " << attr.name << " (" << DescribeValues(attr) << ")\n    " << attr.doc
              << "\n";
  }
  return absl::OkStatus();
}

absl::Status PrintGraphs(const std::string& name) {
  if (!name.empty()) {
    WK_ASSIGN_OR_RETURN(const std::string text, BuiltinGraphText(name));
    std::cout << text;
    return absl::OkStatus();
  }
  for (const auto& entry : BuiltinGraphs()) {
    WK_ASSIGN_OR_RETURN(const Graph graph, LoadBuiltinGraph(entry.first));
    std::cout << absl::StreamFormat("%-14s%s\n", entry.first, graph.data().doc);
    for (const auto& [param, fallback] : graph.data().params) {
      std::cout << absl::StreamFormat("%14s--set %-22s %s\n", "",
                                      param + "=" + (fallback ? fallback->ToString() : "VALUE"),
                                      graph.data().DocOf(param));
    }
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

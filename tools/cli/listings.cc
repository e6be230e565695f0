#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::cli {

std::string DescribeCall(const OpDef& op) {
  std::vector<std::string> inputs = op.inputs;
  for (std::string& name : std::span(inputs).last(op.optional_inputs))
    name = absl::StrCat("[", name, "]");
  return absl::StrCat(op.name, "(", absl::StrJoin(inputs, ", "), op.variadic ? "...)" : ")");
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

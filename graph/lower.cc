#include "wavekiln/graph/lower.h"

#include <algorithm>

#include "wavekiln/graph/binder.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

std::vector<GraphData::Output> WantedOutputs(const GraphData& graph, const Bindings& bindings) {
  const std::set<std::string> wanted(bindings.outputs.begin(), bindings.outputs.end());
  std::vector<GraphData::Output> outputs = graph.outputs;
  std::erase_if(outputs,
                [&](const auto& o) { return !wanted.empty() && !wanted.contains(o.name); });
  return outputs;
}

std::vector<bool> NeededNodes(const GraphData& graph,
                              const std::vector<GraphData::Output>& outputs) {
  std::vector<bool> needed(graph.nodes.size());
  for (const GraphData::Output& output : outputs) needed[output.node] = true;
  for (size_t i = needed.size(); i-- > 0;) {
    for (const auto& input : graph.nodes[i].inputs) {
      if (needed[i] && std::holds_alternative<int>(input)) needed[std::get<int>(input)] = true;
    }
  }
  return needed;
}

absl::StatusOr<Attrs> SettledAttrs(const GraphData::Node& node, const Binder& binder) {
  Attrs attrs;
  for (const auto& [name, value] : node.attrs) {
    WK_ASSIGN_OR_RETURN(Attr resolved, binder.Resolve(value));
    attrs.emplace(name, std::move(resolved));
  }
  for (const AttrDef& def : node.op->attrs) {
    if (def.fallback) attrs.emplace(def.name, *def.fallback);
  }
  WK_RETURN_IF_ERROR(node.op->Check(static_cast<int>(node.inputs.size()), attrs));
  return attrs;
}

absl::StatusOr<Value> Expand(const GraphData::Node& node, const Binder& binder,
                             const std::vector<ValueId>& values, ProgramBuilder& builder) {
  std::vector<OpCall::Input> inputs;
  for (const auto& input : node.inputs) {
    if (const int* earlier = std::get_if<int>(&input)) {
      inputs.push_back({Value(builder, values[*earlier]), false});
    } else {
      WK_ASSIGN_OR_RETURN(const Attr number, binder.Resolve(std::get<Attr>(input)));
      WK_ASSIGN_OR_RETURN(const Term literal, LiteralOf(number));
      inputs.push_back({builder.Fill(literal, {}), true});
    }
  }
  WK_ASSIGN_OR_RETURN(Attrs attrs, SettledAttrs(node, binder));
  return node.op->expand(OpCall(builder, std::move(inputs), std::move(attrs)));
}

}  // namespace

absl::StatusOr<Program> Lower(const Graph& graph, const Bindings& bindings) {
  const GraphData& data = graph.data();
  WK_RETURN_IF_ERROR(data.status);
  if (data.outputs.empty()) return Invalid("the graph has no outputs");
  WK_ASSIGN_OR_RETURN(const Binder binder, Binder::Create(data, bindings));
  const std::vector<GraphData::Output> outputs = WantedOutputs(data, bindings);
  const std::vector<bool> needed = NeededNodes(data, outputs);

  Program program;
  for (const std::string& name : data.NodeNames()) {
    const GraphData::Node& node = data.nodes[program.origins.size()];
    program.origins.push_back({name, DescribeNode(name, node.op, node.location)});
  }
  ProgramBuilder builder(program);
  std::vector<ValueId> values(data.nodes.size());
  for (const auto& [spec, node] : data.inputs) {
    if (!needed[node]) {
      program.signature.unused_inputs.insert(spec.name);
      continue;
    }
    WK_ASSIGN_OR_RETURN(const TensorType type,
                        Within(program.origins[node].description, binder.TypeOf(spec)));
    builder.set_origin(node);
    values[node] = builder.Add(prim::Input{spec.name}, {}, type).id();
    program.signature.inputs.emplace(spec.name, type);
  }
  for (int node = 0; node < std::ssize(data.nodes); ++node) {
    if (!needed[node] || data.nodes[node].op == nullptr) continue;
    builder.set_origin(node);
    WK_ASSIGN_OR_RETURN(const Value value,
                        Within(program.origins[node].description,
                               Expand(data.nodes[node], binder, values, builder)));
    values[node] = value.id();
  }
  for (const GraphData::Output& output : outputs) {
    program.outputs.push_back({output.name, values[output.node]});
    program.signature.outputs.emplace(output.name, program[values[output.node]].type);
  }
  return program;
}

}  // namespace wavekiln

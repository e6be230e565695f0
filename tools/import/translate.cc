#include "wavekiln/tools/import/translate.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/tools/import/call.h"

namespace wavekiln::foreign {
namespace {

const ForeignOp* FindOp(const Network& network, const std::string& name) {
  const ForeignOps& ops = network.opset > 0 ? OnnxOps() : TensorFlowOps();
  const auto found = std::ranges::find(ops, name, &ForeignOp::name);
  return found != ops.end() ? &*found : nullptr;
}

// What is not supported about a node, or nothing.
std::string Objection(const Network& network, const Network::Node& node) {
  const ForeignOp* op = FindOp(network, node.op);
  if (op == nullptr && !node.op.empty()) return node.op;
  if (!node.flaw.empty())
    return absl::StrCat(node.op.empty() ? "an input" : node.op, " with ", node.flaw);
  for (const auto& [name, value] : node.attrs) {
    if (network.opset > 0 && !absl::StrContains(" " + op->attrs + " ", " " + name + " "))
      return absl::StrCat(node.op, " with the attribute '", name, "'");
  }
  return "";
}

Outcome Translated(const Call& call, const Network::Node& node, const ForeignOp& op) {
  try {
    call.sketch().set_name(node.name);
    Syms results = op.translate(call);
    for (Sym& y : results) {
      if (IsHalf(call.real_type()) && y.dtype() == DType::kFloat32)
        y = call.sketch().Op("cast", {y}, {{"dtype", call.real_type()}});
    }
    return results;
  } catch (const EarlierRefusal& refusal) {
    return refusal.status;
  } catch (const Refusal& refusal) {
    return Within(absl::StrCat("node '", node.name, "' (", node.op, ")"), refusal.status);
  }
}

}  // namespace

absl::Status CheckOps(const Network& network) {
  if (std::ssize(network.nodes) > kMaxNodes)
    return PastLimit("it is past the limit of ", kMaxNodes, " nodes");
  const absl::StatusOr<std::vector<int>> order = network.Order(network.outputs);
  if (!order.ok()) return Invalid(order.status().message(), "; loops are not supported");
  std::map<std::string, std::vector<std::string>> objections;
  for (const int id : *order)
    objections[Objection(network, network.nodes[id])].push_back(network.nodes[id].name);
  objections.erase("");
  if (objections.empty()) return absl::OkStatus();
  std::string message = "it uses what is not supported:";
  for (const auto& [what, names] : objections)
    absl::StrAppend(&message, "\n  ", what, ", in '", absl::StrJoin(names, "', '"), "'");
  return absl::UnimplementedError(message);
}

absl::StatusOr<std::vector<Operand>> Translate(
    const Network& network, const std::vector<Network::Output>& outputs, Graph& graph,
    const std::map<std::string, TypedOperand>& inputs,
    const std::map<std::string, TensorSource>& fixed) try {
  Sketch sketch(fixed);
  std::vector<Outcome> outcomes(network.nodes.size());
  std::map<std::string, Operand> operands;
  for (const auto& [spec, node] : network.inputs) {
    if (!inputs.contains(spec.name)) continue;
    outcomes[node] = Syms{sketch.Input(spec.name, inputs.at(spec.name).type)};
    operands[spec.name] = inputs.at(spec.name).operand;
  }
  for (const int id : Must(network.Order(outputs))) {
    const Network::Node& node = network.nodes[id];
    if (std::ranges::any_of(node.after, [&](int other) { return IsNotTaken(outcomes[other]); })) {
      outcomes[id] = NotTaken();
    } else if (!node.op.empty()) {
      outcomes[id] = Translated({sketch, network, node, outcomes}, node, *FindOp(network, node.op));
    }
  }
  Syms results;
  for (const Network::Output& output : outputs) results.push_back(ResultAt(outcomes, output.port));
  return sketch.WriteInto(graph, operands, sketch.Guarded(results));
} catch (const Refusal& refusal) {
  return refusal.status;
}

}  // namespace wavekiln::foreign

#include "wavekiln/tools/import/model.h"

#include "absl/strings/match.h"
#include "wavekiln/graph/binder.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/tools/import/call.h"
#include "wavekiln/tools/import/translate.h"

namespace wavekiln {
namespace {

using foreign::Network;

bool IsOnnx(const std::filesystem::path& path) {
  return absl::EqualsIgnoreCase(path.extension().string(), ".onnx");
}

std::vector<InputSpec> InputsBehind(const Network& network,
                                    const std::vector<Network::Output>& outputs) {
  const std::vector<int> order = *network.Order(outputs);
  const std::set<int> needed(order.begin(), order.end());
  std::vector<InputSpec> specs;
  for (const auto& [spec, node] : network.inputs) {
    if (needed.contains(node)) specs.push_back(spec);
  }
  return specs;
}

// It translates once its inputs' types are known.
OpDef OutputOp(const std::shared_ptr<const Network>& network, const Network::Output& output,
               const Model::Sources& fixed) {
  std::vector<std::string> names;
  for (const InputSpec& spec : InputsBehind(*network, {output})) names.push_back(spec.name);
  auto expand = [=](const OpCall& call) -> absl::StatusOr<Value> {
    Graph body;
    std::map<std::string, foreign::TypedOperand> inputs;
    for (int i = 0; i < call.input_count(); ++i)
      inputs[names[i]] = {body.Input({names[i]}), call.input(i).type()};
    WK_ASSIGN_OR_RETURN(const auto results,
                        foreign::Translate(*network, {output}, body, inputs, fixed));
    body.Output(output.name, results[0]);
    return LowerInPlace(body, call, {}, /*keeps_names=*/true);
  };
  return {"output of " + network->file, "", names, {}, std::move(expand)};
}

std::string ListOf(const char* title, foreign::ForeignOps ops) {
  std::ranges::sort(ops, {}, &foreign::ForeignOp::name);
  std::string names;
  std::string notes;
  size_t line = 0;
  for (const foreign::ForeignOp& op : ops) {
    const bool wraps = names.size() + op.name.size() > line + 96;
    if (wraps) line = names.size();
    absl::StrAppend(&names, names.empty() ? "" : wraps ? ",\n" : ", ", "`", op.name, "`");
    if (!op.note.empty()) absl::StrAppend(&notes, "- `", op.name, "`: ", op.note, "\n");
  }
  return absl::StrCat("\n## ", title, "\n\n", names, "\n\n", notes);
}

}  // namespace

bool Model::IsModel(const std::filesystem::path& path) {
  return IsOnnx(path) || absl::EqualsIgnoreCase(path.extension().string(), ".pb");
}

absl::StatusOr<Model> Model::Load(const std::filesystem::path& path) {
  WK_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, foreign::kMaxFileBytes));
  return Parse(bytes, path);
}

absl::StatusOr<Model> Model::Parse(const std::string& bytes, const std::filesystem::path& path) {
  if (!IsModel(path))
    return Invalid(path.string(), " is not a model: its name must end in .onnx or .pb");
  WK_ASSIGN_OR_RETURN(Network network,
                      Within(path.string(), (IsOnnx(path) ? foreign::ReadOnnx
                                                          : foreign::ReadGraphDef)(path, bytes)));
  WK_RETURN_IF_ERROR(Within(
      path.string(), network.outputs.empty() ? Invalid("it has no outputs") : CheckOps(network)));
  return Model(std::make_shared<Network>(std::move(network)));
}

Graph Model::AsGraph(const Sources& fixed) const {
  Graph graph;
  std::map<std::string, Operand> inputs;
  for (const auto& [spec, node] : network_->inputs) inputs[spec.name] = graph.Input(spec, {"", 0});
  for (const Network::Output& output : network_->outputs) {
    const OpDef& op = graph.Keep(OutputOp(network_, output, fixed));
    std::vector<Arg> operands;
    for (const std::string& name : op.inputs) operands.emplace_back(inputs.at(name));
    const Operand result = graph.Apply(op, operands, {}, {"", 0});
    graph.Output(output.name, output.name.empty() || inputs.contains(output.name)
                                  ? result
                                  : result.Named(output.name));
  }
  return graph;
}

absl::StatusOr<Graph> Model::Convert(const TypeMap& inputs, const Sources& fixed) const {
  const Graph open = AsGraph();
  const Bindings bindings = {.inputs = inputs};
  WK_RETURN_IF_ERROR(open.data().status);
  WK_ASSIGN_OR_RETURN(const Binder binder, Binder::Create(open.data(), bindings));
  std::map<std::string, foreign::TypedOperand> typed;
  for (const InputSpec& spec : InputsBehind(*network_, network_->outputs)) {
    WK_ASSIGN_OR_RETURN(typed[spec.name].type,
                        Within("input '" + spec.name + "'", binder.TypeOf(spec)));
  }
  Graph graph;
  graph.set_doc("Converted from " + network_->file);
  for (auto [spec, node] : network_->inputs) {
    if (!typed.contains(spec.name)) {
      graph.Input(spec, {"", 0});
      continue;
    }
    auto& [operand, type] = typed[spec.name];
    operand = graph.Input(spec.name, type.dtype, {type.shape.begin(), type.shape.end()}, "", 0);
  }
  WK_ASSIGN_OR_RETURN(const auto results,
                      Within(network_->file, foreign::Translate(*network_, network_->outputs, graph,
                                                                typed, fixed)));
  for (size_t i = 0; i < results.size(); ++i) graph.Output(network_->outputs[i].name, results[i]);
  return graph;
}

std::vector<std::string> Model::warnings() const {
  if (network_->opset <= foreign::kLatestOpset) return {};
  return {absl::StrCat("its opset ", network_->opset, " is later than ", foreign::kLatestOpset,
                       ", the last that is known; ops that have changed since will be wrong")};
}

std::string Model::Reference() {
  return "# Ops of imported models\n\n`wavekiln ops --models` generates this page from the "
         "importers' tables.\n" +
         ListOf("ONNX", foreign::OnnxOps()) + ListOf("TensorFlow", foreign::TensorFlowOps());
}

}  // namespace wavekiln

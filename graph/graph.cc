#include "wavekiln/graph/graph.h"

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr absl::string_view kForeign = " is an Operand of another graph, or of none";

}  // namespace

std::vector<std::string> GraphData::NodeNames() const {
  std::vector<std::string> names;
  for (const Node& node : nodes) {
    std::string name = node.name;
    if (name.empty()) {
      name = absl::StrCat(node.op != nullptr ? node.op->name : "input", "_", names.size());
      while (taken_names.contains(name)) name += "_";
    }
    names.push_back(std::move(name));
  }
  return names;
}

Operand Operand::Named(const std::string& name) const {
  if (graph_ == nullptr) return *this;
  GraphData::Node& node = graph_->nodes[node_];
  const auto fail = [&](absl::string_view why) {
    graph_->status.Update(Invalid(DescribeNode(name, node.op, node.location), ": ", why));
  };
  if (name.empty()) fail("a name cannot be empty");
  if (!node.name.empty()) fail("it is already called '" + node.name + "'");
  if (!graph_->taken_names.insert(name).second) fail("another node or input has that name");
  node.name = name;
  return *this;
}

Operand Operand::Repeated(Attr count) const {
  if (graph_ == nullptr) return *this;
  GraphData::Node& node = graph_->nodes[node_];
  if (node.inputs.empty() || node.repeat) {
    graph_->status.Update(Invalid(DescribeNode(node.name, node.op, node.location),
                                  ": it cannot repeat, since it ",
                                  node.repeat ? "already does" : "has no input"));
  }
  node.repeat = std::move(count);
  return *this;
}

const OpDef& Graph::Keep(OpDef op) {
  return *data_->kept_ops.emplace_back(std::make_shared<OpDef>(std::move(op)));
}

Operand Graph::Input(InputSpec spec, SourceLocation location) {
  const int node = static_cast<int>(data_->nodes.size());
  data_->nodes.push_back({"", nullptr, {}, {}, std::move(location)});
  data_->inputs.push_back({std::move(spec), node});
  return Operand(data_.get(), node).Named(data_->inputs.back().spec.name);
}

void Graph::Output(std::string name, Operand value, PlotLabels plot) {
  if (value.graph_ != data_.get()) data_->status.Update(Invalid("output '", name, "'", kForeign));
  if (!data_->output_names.insert(name).second)
    data_->status.Update(Invalid("two outputs are called '", name, "'"));
  data_->outputs.push_back({std::move(name), value.node_, std::move(plot)});
}

Param Graph::Parameter(std::string name, std::optional<Attr> fallback, std::string doc) {
  if (!doc.empty()) data_->param_docs[name] = std::move(doc);
  if (!data_->params.emplace(name, std::move(fallback)).second) {
    data_->status.Update(Invalid("two parameters are called '", name, "'"));
  }
  return {std::move(name)};
}

Operand Graph::Apply(const OpDef& op, const std::vector<Arg>& inputs, Attrs attrs,
                     SourceLocation location) {
  return Append(*data_, op, inputs, std::move(attrs), std::move(location));
}

Operand Graph::ApplyTo(const OpDef& op, const std::vector<Arg>& inputs, Attrs attrs) {
  for (const Arg& input : inputs) {
    const auto* operand = std::get_if<Operand>(&input.value_);
    if (operand != nullptr && operand->graph_ != nullptr) {
      return Append(*operand->graph_, op, inputs, std::move(attrs), input.location_);
    }
  }
  return {};
}

Operand Graph::Append(GraphData& graph, const OpDef& op, const std::vector<Arg>& inputs,
                      Attrs attrs, SourceLocation location) {
  GraphData::Node node{"", &op, {}, std::move(attrs), std::move(location)};
  for (const Arg& input : inputs) {
    const auto* operand = std::get_if<Operand>(&input.value_);
    if (operand == nullptr) {
      node.inputs.emplace_back(std::get<Attr>(input.value_));
    } else if (operand->graph_ == &graph) {
      node.inputs.emplace_back(std::in_place_type<int>, operand->node_);
    } else {
      graph.status.Update(
          Invalid(DescribeNode(op.name, &op, node.location), ": an input", kForeign));
    }
  }
  graph.nodes.push_back(std::move(node));
  return {&graph, static_cast<int>(graph.nodes.size()) - 1};
}

std::string DescribeNode(const std::string& name, const OpDef* op, const SourceLocation& location) {
  const std::string what = op == nullptr ? absl::StrCat("input '", name, "'")
                                         : absl::StrCat("node '", name, "' (", op->name, ")");
  return location.line == 0 ? what
                            : absl::StrCat(what, " at ", location.file, " line ", location.line);
}

}  // namespace wavekiln

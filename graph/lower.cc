#include "wavekiln/graph/lower.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "wavekiln/graph/binder.h"
#include "wavekiln/graph/halves.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// Repeats and ops inside ops are unrolled, so without these a short file could take for ever.
constexpr int kMaxDepth = 32;
constexpr int64_t kMaxInnerExpansions = 100000;
constexpr int64_t kMaxPrimitives = 500000;

// The value of each node that has been expanded.
using NodeValues = std::vector<std::optional<OpCall::Input>>;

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

// Makes a variable of each value that a gradient is taken with respect to.
class Varier {
 public:
  Varier(const GraphData& graph, const std::vector<bool>& needed) {
    for (size_t i = 0; i < needed.size(); ++i) {
      const GraphData::Node& node = graph.nodes[i];
      if (!needed[i] || node.op == nullptr ||
          node.op->varied.value_or(INT32_MAX) >= std::ssize(node.inputs))
        continue;
      if (const int* varied = std::get_if<int>(&node.inputs[*node.op->varied]))
        nodes_.insert(*varied);
    }
  }

  OpCall::Input operator()(int node, const OpCall::Input& given) const {
    if (!nodes_.contains(node)) return given;
    const Value variable = Variable(given.value);
    std::map<ValueId, Timeline>& timelines = variable.builder().timelines();
    if (timelines.contains(given.value.id()))
      timelines[variable.id()] = timelines[given.value.id()];
    return {variable, false};
  }

 private:
  std::set<int> nodes_;
};

// A node and those that it needs, as far back as they lack values.
std::set<int> Unexpanded(const GraphData& graph, const NodeValues& values, int node) {
  std::set<int> found;
  for (std::vector<int> waiting = {node}; !waiting.empty();) {
    const int next = waiting.back();
    waiting.pop_back();
    if (values[next] || !found.insert(next).second) continue;
    for (const auto& input : graph.nodes[next].inputs) {
      if (const int* earlier = std::get_if<int>(&input)) waiting.push_back(*earlier);
    }
  }
  return found;
}

// This names every node, so it is for errors alone.
std::string DescribeNodeAt(const GraphData& graph, size_t i) {
  return DescribeNode(graph.NodeNames()[i], graph.nodes[i].op, graph.nodes[i].location);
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

absl::Status Spend(ProgramBuilder& builder, int64_t expansions) {
  if ((builder.nesting().expansions += expansions) <= kMaxInnerExpansions) return absl::OkStatus();
  return PastLimit("repeats and subgraphs unroll to more than ", kMaxInnerExpansions, " nodes");
}

absl::StatusOr<int64_t> RepeatCount(const GraphData::Node& node, const Binder& binder,
                                    ProgramBuilder& builder) {
  if (!node.repeat) return 1;
  WK_ASSIGN_OR_RETURN(const Attr count, binder.Resolve(*node.repeat));
  WK_RETURN_IF_ERROR(AttrDef{"repeat", AttrKind::kSize, ""}.Check(count));
  WK_RETURN_IF_ERROR(Spend(builder, *count.AsInteger()));
  return *count.AsInteger();
}

// The value of the control that an attribute or a number stands for, if it does.
absl::StatusOr<std::optional<ValueId>> ControlIn(const Attr& value, bool may_change,
                                                 ProgramBuilder& builder) {
  if (const auto* list = value.get<Attr::List>(); list != nullptr && value.HasParam()) {
    for (const Attr& element : *list)
      WK_RETURN_IF_ERROR(ControlIn(element, false, builder).status());
  }
  const auto* param = value.get<Param>();
  const std::map<std::string, ValueId>& controls = builder.nesting().controls;
  if (param == nullptr || !controls.contains(param->name)) return std::nullopt;
  if (may_change) return controls.at(param->name);
  return Invalid("it needs the parameter '", param->name,
                 "' before the run, so that cannot be a control");
}

absl::StatusOr<std::map<std::string, ValueId>> ControlsOf(const GraphData::Node& node,
                                                          ProgramBuilder& builder) {
  if (node.repeat) WK_RETURN_IF_ERROR(ControlIn(*node.repeat, false, builder).status());
  std::map<std::string, ValueId> controls;
  for (const auto& [name, value] : node.attrs) {
    WK_ASSIGN_OR_RETURN(const std::optional<ValueId> control,
                        ControlIn(value, (*node.op->FindAttr(name))->may_change, builder));
    if (control) controls.emplace(name, *control);
  }
  return controls;
}

// A subgraph gets the rate of its samples, unless its node names one.
absl::StatusOr<Value> ExpandOnce(const GraphData::Node& node, std::vector<OpCall::Input> inputs,
                                 Attrs attrs, ProgramBuilder& builder) {
  WK_ASSIGN_OR_RETURN(auto own_controls, ControlsOf(node, builder));
  std::optional<double>& rate = builder.nesting().rate;
  builder.nesting().controls.swap(own_controls);
  const absl::Cleanup restores = [&, outer = rate] {
    rate = outer;
    builder.nesting().controls.swap(own_controls);
  };
  if (node.op->body != nullptr) {
    const std::optional<Timeline> line = TimelineOf(OpCall(builder, inputs, {}));
    if (!line || (!line->is_signal && line->points == 0)) {
      rate.reset();
    } else if (node.attrs.contains("rate")) {
      rate = attrs.at("rate").AsNumber();
      if (rate) *rate *= static_cast<double>(line->step);
    } else if (rate) {
      attrs.insert_or_assign("rate", line->RateFor(*rate));
    }
  }
  const OpCall call(builder, std::move(inputs), std::move(attrs));
  WK_ASSIGN_OR_RETURN(const Value result, ExpandInFloat32(*node.op, call));
  FollowTimeline(*node.op, call, result);
  return result;
}

absl::StatusOr<OpCall::Input> Expand(const GraphData::Node& node, const Binder& binder,
                                     const NodeValues& values, ProgramBuilder& builder) {
  std::vector<OpCall::Input> inputs;
  for (const auto& input : node.inputs) {
    if (const int* earlier = std::get_if<int>(&input)) {
      inputs.push_back(*values[*earlier]);
    } else {
      WK_ASSIGN_OR_RETURN(const Attr number, binder.Resolve(std::get<Attr>(input)));
      WK_ASSIGN_OR_RETURN(const Term literal, LiteralOf(number));
      WK_ASSIGN_OR_RETURN(const std::optional<ValueId> control,
                          ControlIn(std::get<Attr>(input), true, builder));
      inputs.push_back({control ? Value(builder, *control) : builder.Fill(literal, {}), true});
    }
  }
  WK_ASSIGN_OR_RETURN(const Attrs attrs, SettledAttrs(node, binder));
  WK_ASSIGN_OR_RETURN(const int64_t count, RepeatCount(node, binder, builder));
  for (int64_t done = 0; done < count; ++done) {
    const int64_t before = builder.program().size();
    WK_ASSIGN_OR_RETURN(const Value result, ExpandOnce(node, inputs, attrs, builder));
    // The first round may do more than the others, which are taken to be alike.
    const int64_t size = builder.program().size();
    if (size + (done > 0 ? (size - before) * (count - 1 - done) : 0) > kMaxPrimitives)
      return PastLimit("the graph expands to more than ", kMaxPrimitives, " primitives");
    if (inputs.empty()) return OpCall::Input{result, false};
    inputs[0] = {result, false};
  }
  return inputs[0];
}

absl::StatusOr<OpCall::Input> ExpandInput(const InputSpec& spec, const Binder& binder,
                                          ProgramBuilder& builder) {
  WK_ASSIGN_OR_RETURN(const TensorType type, binder.TypeOf(spec));
  const Value input = builder.Add(prim::Input{spec.name}, {}, type);
  StartTimeline(input);
  return OpCall::Input{input, false};
}

absl::StatusOr<Values> ExpandBody(const GraphData& body, const OpCall& call, const Attrs& params,
                                  bool keeps_names) {
  Bindings bindings = {.params = params};
  NodeValues values(body.nodes.size());
  const std::vector<bool> needed = NeededNodes(body, body.outputs);
  const Varier vary(body, needed);
  for (int i = 0; const auto& [spec, node] : body.inputs) {
    if (spec.rate && call.builder().nesting().rate && call.Has("rate") &&
        call.Get("rate").AsNumber() != spec.rate)
      return Invalid("input '", spec.name, "' needs a sample rate of ", *spec.rate,
                     " Hz, but gets ", call.Get("rate").ToString(), "; resample it first");
    bindings.inputs.emplace(spec.name, call.input(i).type());
    values[node] = vary(node, {call.input(i), call.IsNumber(i)});
    ++i;
  }
  WK_ASSIGN_OR_RETURN(const Binder binder, Binder::Create(body, bindings));
  for (size_t i = 0; i < body.nodes.size(); ++i) {
    const GraphData::Node& node = body.nodes[i];
    if (!needed[i] || node.op == nullptr) continue;
    if (keeps_names)
      call.builder().set_origin({node.name, DescribeNode(node.name, node.op, node.location)});
    const absl::StatusOr<OpCall::Input> value = Expand(node, binder, values, call.builder());
    if (!value.ok()) return Within(DescribeNodeAt(body, i), value.status());
    values[i] = vary(static_cast<int>(i), *value);
  }
  Values results;
  for (const GraphData::Output& output : body.outputs)
    results.push_back(values[output.node]->value);
  return results;
}

}  // namespace

absl::StatusOr<Value> LowerInPlace(const Graph& graph, const OpCall& call, const Attrs& params,
                                   bool keeps_names) {
  WK_RETURN_IF_ERROR(graph.data().status);
  if (graph.data().outputs.size() != 1)
    return Invalid("a subgraph needs one output, but has ", graph.data().outputs.size());
  WK_ASSIGN_OR_RETURN(const Values results, LowerOutputs(graph, call, params, keeps_names));
  return results[0];
}

absl::StatusOr<Values> LowerOutputs(const Graph& graph, const OpCall& call, const Attrs& params,
                                    bool keeps_names) {
  const GraphData& body = graph.data();
  if (std::ssize(body.inputs) != call.input_count())
    return Invalid("an op cannot add inputs of its own");
  WK_RETURN_IF_ERROR(Spend(call.builder(), std::ssize(body.nodes)));
  int& depth = call.builder().nesting().depth;
  if (depth == kMaxDepth) return PastLimit("ops are nested more than ", kMaxDepth, " deep");
  ++depth;
  absl::StatusOr<Values> result = ExpandBody(body, call, params, keeps_names);
  --depth;
  return result;
}

absl::StatusOr<Program> Lower(const Graph& graph, const Bindings& bindings, const Liveness& live) {
  const GraphData& data = graph.data();
  WK_RETURN_IF_ERROR(data.status);
  if (data.outputs.empty()) return Invalid("the graph has no outputs");
  const std::vector<GraphData::Output> outputs = WantedOutputs(data, bindings);
  WK_ASSIGN_OR_RETURN(const Binder binder, Binder::Create(data, bindings));
  const std::vector<bool> needed = NeededNodes(data, outputs);

  Program program;
  for (const std::string& name : data.NodeNames()) {
    const GraphData::Node& node = data.nodes[program.origins.size()];
    program.origins.push_back({name, DescribeNode(name, node.op, node.location)});
  }
  ProgramBuilder builder(program);
  if (bindings.params.contains("rate"))
    builder.nesting().rate = bindings.params.at("rate").AsNumber();
  builder.nesting().block = live.block;
  for (const std::string& param : live.controls) {
    builder.set_origin({ControlInput(param), "parameter '" + param + "'"});
    const Value control = builder.Add(prim::Input{ControlInput(param)}, {}, {DType::kFloat64, {}});
    builder.nesting().controls.emplace(param, control.id());
    program.signature.inputs.emplace(ControlInput(param), control.type());
  }
  NodeValues values(data.nodes.size());
  const Varier vary(data, needed);
  for (const auto& [spec, node] : data.inputs) {
    if (!needed[node]) {
      program.signature.unused_inputs.insert(spec.name);
      continue;
    }
    builder.set_origin(node);
    WK_ASSIGN_OR_RETURN(values[node], Within(program.origins[node].description,
                                             ExpandInput(spec, binder, builder)));
    values[node] = vary(node, *values[node]);
    program.signature.inputs.emplace(spec.name, values[node]->value.type());
  }
  for (int node = 0; node < std::ssize(data.nodes); ++node) {
    if (!needed[node] || data.nodes[node].op == nullptr) continue;
    builder.set_origin(node);
    WK_ASSIGN_OR_RETURN(values[node], Within(program.origins[node].description,
                                             Expand(data.nodes[node], binder, values, builder)));
    values[node] = vary(node, *values[node]);
  }
  for (const GraphData::Output& output : outputs) {
    const Value& value = values[output.node]->value;
    program.outputs.push_back({output.name, value.id()});
    program.signature.outputs.emplace(output.name, value.type());
    if (builder.timelines().contains(value.id()))
      program.timelines.emplace(output.name, builder.timelines().at(value.id()));
  }
  return WithoutStandIns(std::move(program));
}

absl::StatusOr<TensorType> Typer::TypeOf(int node) {
  WK_RETURN_IF_ERROR(graph_.status);
  if (!binder_ || params_checked_ != graph_.params.size()) {
    WK_ASSIGN_OR_RETURN(binder_, Binder::Create(graph_, none_));
    params_checked_ = graph_.params.size();
  }
  values_.resize(graph_.nodes.size());
  builder_.nesting() = {};
  for (const int i : Unexpanded(graph_, values_, node)) {
    const absl::StatusOr<OpCall::Input> value = ValueOf(i);
    if (!value.ok()) return Within(DescribeNodeAt(graph_, i), value.status());
    values_[i] = *value;
  }
  return values_[node]->value.type();
}

absl::StatusOr<OpCall::Input> Typer::ValueOf(int node) {
  const GraphData::Node& source = graph_.nodes[node];
  builder_.set_origin({source.name, DescribeNode(source.name, source.op, source.location)});
  if (source.op != nullptr) return Expand(source, *binder_, values_, builder_);
  const InputSpec& spec =
      std::ranges::lower_bound(graph_.inputs, node, {}, &GraphData::Input::node)->spec;
  return ExpandInput(spec, *binder_, builder_);
}

}  // namespace wavekiln

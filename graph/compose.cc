#include "wavekiln/graph/compose.h"

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

OpDef Subgraph(std::string name, Graph body) {
  OpDef op = {
      .name = std::move(name), .doc = body.data().doc, .inputs = {}, .attrs = {}, .expand = {}};
  for (const GraphData::Input& input : body.data().inputs) op.inputs.push_back(input.spec.name);
  for (const auto& [param, fallback] : body.data().params) {
    op.attrs.push_back({.name = param,
                        .kind = AttrKind::kAny,
                        .doc = body.data().DocOf(param),
                        .fallback = fallback,
                        .required = !fallback && param != "rate",
                        .may_change = true});
  }
  op.body = std::make_shared<const Graph>(std::move(body));
  op.expand = [body = op.body](const OpCall& call) {
    return LowerInPlace(*body, call, call.attrs());
  };
  return op;
}

OpDef CustomOp(std::string name, std::string doc, std::vector<std::string> inputs,
               std::vector<AttrDef> attrs, CustomExpansion expansion) {
  auto expand = [inputs,
                 expansion = std::move(expansion)](const OpCall& call) -> absl::StatusOr<Value> {
    Graph graph;
    CustomCall custom = {graph, {}, {}, call.attrs()};
    for (int i = 0; i < call.input_count(); ++i) {
      custom.inputs.push_back(graph.Input({i < std::ssize(inputs) ? inputs[i] : absl::StrCat(i)}));
      custom.types.push_back(call.input(i).type());
    }
    WK_ASSIGN_OR_RETURN(const Operand result, expansion(custom));
    graph.Output("result", result);
    return LowerInPlace(graph, call, {});
  };
  return {std::move(name), std::move(doc), std::move(inputs), std::move(attrs), std::move(expand)};
}

}  // namespace wavekiln

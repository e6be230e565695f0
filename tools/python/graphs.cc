// Building, loading and saving graphs.

#include "core.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/graphs/builtin.h"
#include "wavekiln/tools/jobs/descriptions.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::python {
namespace {

using Place = std::pair<std::string, int>;

struct Node {
  Operand operand;
  int position;
};

Node Latest(const Graph& graph, Operand operand) {
  return {operand, static_cast<int>(graph.data().nodes.size()) - 1};
}

Node AddInput(Graph& graph, const std::string& name, const std::optional<std::string>& dtype,
              const py::object& shape, const Place& place) {
  InputSpec spec = {name};
  if (dtype) spec.dtypes = {Must(ParseDType(*dtype))};
  if (!shape.is_none()) spec.shape = *ToAttr(py::tuple(shape)).get<Attr::List>();
  return Latest(graph, graph.Input(spec, {place.first.c_str(), place.second}));
}

struct Op {
  const OpDef* def;
};

// A subgraph, or with `fixed` a loop.
Op Keep(Graph& graph, const std::string& name, const std::string& text,
        const std::optional<std::vector<std::string>>& fixed) {
  Graph body = Must(ParseGraph(text, StandardOps()));
  return {
      &graph.Keep(fixed ? Loop(name, std::move(body), *fixed) : Subgraph(name, std::move(body)))};
}

Node AddNode(Graph& graph, const std::variant<std::string, Op>& which, const py::list& inputs,
             const py::dict& attrs, const Place& place) {
  std::vector<Arg> args;
  for (const py::handle input : inputs)
    args.push_back(py::isinstance<Node>(input) ? Arg(input.cast<Node>().operand)
                                               : Arg(ToAttr(input)));
  const auto* name = std::get_if<std::string>(&which);
  const OpDef& op = name != nullptr ? *Must(StandardOps().Find(*name)) : *std::get<Op>(which).def;
  Attrs settled = ToAttrs(attrs);
  Must(Within(op.name, op.Check(static_cast<int>(args.size()), settled)));
  return Latest(graph,
                graph.Apply(op, args, std::move(settled), {place.first.c_str(), place.second}));
}

py::list DescribeOps() {
  py::list ops;
  for (const OpDef& op : StandardOps().ops()) {
    py::list attrs;
    for (const AttrDef& attr : op.attrs)
      attrs.append(py::make_tuple(attr.name, Describe(attr.kind), DescribeValues(attr), attr.doc,
                                  attr.required,
                                  attr.fallback ? FromAttr(*attr.fallback) : py::none()));
    ops.append(py::make_tuple(op.name, op.doc, op.inputs, op.variadic, attrs, op.optional_inputs,
                              op.settings));
  }
  return ops;
}

}  // namespace

void BindGraphs(py::module_& module) {
  module.def("ops", DescribeOps);
  module.def("builtin_graphs", BuiltinGraphs);
  py::class_<Param>(module, "Param").def_readonly("name", &Param::name);
  py::class_<Op>(module, "Op").def_property_readonly("name", [](Op op) { return op.def->name; });
  py::class_<Node>(module, "Node").def_readonly("position", &Node::position);
  py::class_<Graph>(module, "Graph")
      .def(py::init())
      .def_static("parse",
                  [](const std::string& text) { return Must(ParseGraph(text, StandardOps())); })
      .def_static("load",
                  [](const std::string& path) { return Must(LoadGraph(path, StandardOps())); })
      .def_static("builtin", [](const std::string& name) { return Must(LoadBuiltinGraph(name)); })
      .def("add_input", AddInput)
      .def("keep", Keep, py::keep_alive<0, 1>())
      .def("dtype_of_input",
           [](const Graph& graph, const std::string& name) -> std::optional<std::string> {
             for (const InputSpec& input : InputsOf(graph)) {
               if (input.name == name && !input.dtypes.empty()) return Name(input.dtypes[0]);
             }
             return std::nullopt;
           })
      .def("size", [](const Graph& graph) { return graph.data().nodes.size(); })
      .def("add_node", AddNode)
      .def("add_output", [](Graph& graph, const std::string& name,
                            const Node& node) { graph.Output(name, node.operand); })
      .def("add_param",
           [](Graph& graph, const std::string& name, const py::object& fallback,
              const std::string& doc) {
             return graph.Parameter(
                 name, fallback.is_none() ? std::nullopt : std::optional(ToAttr(fallback)), doc);
           })
      .def("describe", DescribeGraph)
      .def("inputs", [](const Graph& graph) { return NamesOf(InputsOf(graph)); })
      .def("outputs", [](const Graph& graph) { return NamesOf(graph.data().outputs); })
      .def("infer",
           [](const Graph& graph, const TypeMap& types, const py::dict& params) {
             return Must(Infer(graph, {{}, types, ToAttrs(params)})).outputs;
           })
      .def("to_json", [](const Graph& graph) { return Must(GraphToJson(graph)); })
      .def("save",
           [](const Graph& graph, const std::string& path) { Must(SaveGraph(graph, path)); });
  py::class_<Typer>(module, "Typer")
      .def(py::init<const Graph&>(), py::keep_alive<1, 2>())
      .def("type_of",
           [](Typer& typer, const Node& node) { return Must(typer.TypeOf(node.position)); });
  py::class_<Model>(module, "Model")
      .def(py::init([](const std::string& bytes, const std::string& path) {
        return Must(Model::Parse(bytes, path));
      }))
      .def("warnings", &Model::warnings)
      .def("graph", &Model::AsGraph)
      .def("convert", [](const Model& model, const TypeMap& types, const SourceMap& fixed) {
        return Must(model.Convert(types, fixed));
      });
}

}  // namespace wavekiln::python

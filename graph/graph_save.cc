#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using OrderedJson = nlohmann::ordered_json;

// JSON has no infinity or NaN.
OrderedJson FloatToJson(double x) {
  if (std::isfinite(x)) return x;
  return {{"float", std::isnan(x) ? "nan" : x > 0 ? "inf" : "-inf"}};
}

OrderedJson ToJson(Scalar value, DType dtype) {
  if (IsComplex(dtype)) {
    return OrderedJson::array(
        {ToJson({value.re}, PartOf(dtype)), ToJson({value.im}, PartOf(dtype))});
  }
  if (dtype == DType::kBool) return value.re != 0;
  if (IsFloating(dtype)) return FloatToJson(value.real());
  return IsSigned(dtype) ? OrderedJson(value.integer()) : OrderedJson(value.re);
}

OrderedJson ToJson(const Attr& attr) {
  if (const auto* value = attr.get<bool>()) return *value;
  if (const auto* value = attr.get<int64_t>()) return *value;
  if (const auto* value = attr.get<uint64_t>()) return *value;
  if (const auto* value = attr.get<double>()) return FloatToJson(*value);
  if (const auto* value = attr.get<Param>()) return "$" + value->name;
  if (const auto* text = attr.get<std::string>()) {
    return absl::StartsWith(*text, "$") ? "$" + *text : *text;
  }
  OrderedJson list = OrderedJson::array();
  if (const auto* tensor = attr.get<Tensor>()) {
    for (int64_t i = 0; i < tensor->elements(); ++i) {
      list.push_back(
          ToJson(LoadScalar(tensor->dtype(), tensor->bytes().data(), i), tensor->dtype()));
    }
  } else {
    for (const Attr& element : *attr.get<Attr::List>()) list.push_back(ToJson(element));
  }
  return list;
}

void SetText(OrderedJson& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

// For a key that is new. Indexing would search all the others.
void AddMember(OrderedJson& object, const std::string& key, OrderedJson value) {
  if (object.is_null()) object = OrderedJson::object();
  object.get_ref<OrderedJson::object_t&>().emplace_back(key, std::move(value));
}

OrderedJson ToJson(const InputSpec& input) {
  OrderedJson json = OrderedJson::object();
  SetText(json, "doc", input.doc);
  for (const DType dtype : input.dtypes) json["dtype"].push_back(Name(dtype));
  if (input.dtypes.size() == 1) json["dtype"] = Name(input.dtypes[0]);
  if (input.shape) json["shape"] = ToJson(*input.shape);
  if (input.mono) json["mono"] = true;
  if (input.rate) json["rate"] = *input.rate;
  SetText(json, "axes", input.axes);
  return json;
}

OrderedJson ToJson(const PlotLabels& plot) {
  OrderedJson json;
  SetText(json, "title", plot.title);
  SetText(json, "x", plot.x);
  SetText(json, "y", plot.y);
  SetText(json, "value", plot.value);
  if (plot.decibels) json["decibels"] = true;
  if (plot.photo) json["photo"] = true;
  if (plot.points) json["points"] = true;
  return json;
}

absl::StatusOr<OrderedJson> NodesToJson(const GraphData& graph,
                                        const std::vector<std::string>& names) {
  OrderedJson nodes = OrderedJson::array();
  for (size_t i = 0; i < names.size(); ++i) {
    const GraphData::Node& node = graph.nodes[i];
    if (node.op == nullptr) continue;
    const std::string where = DescribeNode(names[i], node.op, node.location);
    WK_RETURN_IF_ERROR(
        Within(where, node.op->Check(static_cast<int>(node.inputs.size()), node.attrs)));
    OrderedJson json = {{"name", names[i]}, {"op", node.op->name}};
    for (const auto& input : node.inputs) {
      const Attr* number = std::get_if<Attr>(&input);
      json["inputs"].push_back(number != nullptr ? ToJson(*number)
                                                 : OrderedJson(names[std::get<int>(input)]));
      const OrderedJson& written = json["inputs"].back();
      if (number != nullptr && written.is_string() &&
          graph.taken_names.contains(written.get<std::string>())) {
        return Invalid(where, ": a node is called like the parameter ", number->ToString());
      }
    }
    for (const auto& [name, value] : node.attrs) json["attrs"][name] = ToJson(value);
    if (node.repeat) json["repeat"] = ToJson(*node.repeat);
    nodes.push_back(std::move(json));
  }
  return nodes;
}

void SetDocAndParams(OrderedJson& json, const GraphData& graph) {
  SetText(json, "doc", graph.doc);
  for (const auto& [name, fallback] : graph.params) {
    const OrderedJson value = fallback ? ToJson(*fallback) : OrderedJson();
    const std::string doc = graph.DocOf(name);
    AddMember(json["params"], name,
              doc.empty() ? value : OrderedJson{{"default", value}, {"doc", doc}});
  }
}

absl::StatusOr<OrderedJson> SubgraphToJson(const OpDef& op) {
  const GraphData& body = op.body->data();
  WK_RETURN_IF_ERROR(body.status);
  if (!op.fixed && body.outputs.size() != 1)
    return Invalid("a subgraph needs one output, but has ", body.outputs.size());
  const std::vector<std::string> names = body.NodeNames();
  OrderedJson json = {{"name", op.name}};
  SetDocAndParams(json, body);
  for (const auto& [spec, node] : body.inputs)
    json["inputs"].push_back(ToJson(spec).empty() ? OrderedJson(spec.name)
                                                  : OrderedJson{{spec.name, ToJson(spec)}});
  WK_ASSIGN_OR_RETURN(json["nodes"], NodesToJson(body, names));
  if (!op.fixed) {
    json["output"] = names[body.outputs[0].node];
    return json;
  }
  json["loop"]["outputs"] = OrderedJson::object();
  for (const GraphData::Output& output : body.outputs)
    AddMember(json["loop"]["outputs"], output.name, names[output.node]);
  if (!op.fixed->empty()) json["loop"]["fixed"] = *op.fixed;
  return json;
}

// Each comes after those that it uses. In a file, a subgraph hides any op of its name.
absl::Status AppendSubgraphs(const GraphData& graph, std::map<std::string, const Graph*>& seen,
                             OrderedJson& root) {
  for (const GraphData::Node& node : graph.nodes) {
    if (node.op == nullptr) continue;
    const auto [entry, is_new] = seen.emplace(node.op->name, node.op->body.get());
    if (entry->second != node.op->body.get())
      return Invalid("two different ops are called '", node.op->name, "'");
    if (!is_new || node.op->body == nullptr) continue;
    WK_RETURN_IF_ERROR(AppendSubgraphs(node.op->body->data(), seen, root));
    WK_ASSIGN_OR_RETURN(OrderedJson json,
                        Within("subgraph '" + node.op->name + "'", SubgraphToJson(*node.op)));
    root["subgraphs"].push_back(std::move(json));
  }
  return absl::OkStatus();
}

// A line for each section and for each node, which reads and diffs well.
std::string LayOut(const OrderedJson& root) {
  std::vector<std::string> sections;
  for (const auto& item : root.items()) {
    std::string text;
    if (item.value().is_array() && !item.value().empty()) {
      const auto dump = [](std::string* out, const OrderedJson& node) { *out += node.dump(); };
      text = absl::StrCat("[\n    ", absl::StrJoin(item.value(), ",\n    ", dump), "\n  ]");
    } else {
      text = item.value().dump();
    }
    sections.push_back(absl::StrCat("  \"", item.key(), "\": ", text));
  }
  return absl::StrCat("{\n", absl::StrJoin(sections, ",\n"), "\n}\n");
}

}  // namespace

absl::StatusOr<std::string> GraphToJson(const Graph& graph) {
  const GraphData& data = graph.data();
  if (std::ssize(data.nodes) - std::ssize(data.inputs) > kMaxNodes)
    return PastLimit("a graph file has at most ", kMaxNodes, " nodes");
  WK_RETURN_IF_ERROR(data.status);
  const std::vector<std::string> names = data.NodeNames();
  OrderedJson root = {{"wavekiln", kGraphFormat}};
  SetDocAndParams(root, data);
  for (const auto& [spec, node] : data.inputs) AddMember(root["inputs"], spec.name, ToJson(spec));
  std::map<std::string, const Graph*> seen;
  WK_RETURN_IF_ERROR(AppendSubgraphs(data, seen, root));
  WK_ASSIGN_OR_RETURN(root["nodes"], NodesToJson(data, names));
  root["outputs"] = OrderedJson::object();
  for (const auto& [name, node, plot] : data.outputs) {
    AddMember(root["outputs"], name, names[node]);
    if (plot != PlotLabels()) AddMember(root["plots"], name, ToJson(plot));
  }
  try {
    return LayOut(root);
  } catch (const OrderedJson::type_error&) {
    return Invalid("a name or a text in the graph is not valid UTF-8");
  }
}

absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path) {
  WK_ASSIGN_OR_RETURN(const std::string text, GraphToJson(graph));
  if (std::ssize(text) > kMaxGraphBytes) {
    return PastLimit("the graph takes ", FormatBytes(std::ssize(text)),
                     " as text, but a file holds at most ", FormatBytes(kMaxGraphBytes),
                     "; make its largest constants inputs");
  }
  return WriteFile(path, text);
}

}  // namespace wavekiln

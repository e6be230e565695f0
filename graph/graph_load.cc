#include <algorithm>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "wavekiln/graph/compose.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/json_text.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

using Json = nlohmann::json;
using Kind = Json::value_t;

struct Key {
  const char* name;
  std::optional<Kind> kind;  // Absent if its reader checks it.
  bool required = false;
};

// Checks an object against the keys that it may have, so that reading it afterwards cannot fail.
absl::Status CheckObject(const Json& object, const std::vector<Key>& keys) {
  if (!object.is_object()) return Invalid("expected a JSON object, not ", object.type_name());
  for (const auto& item : object.items()) {
    const auto key =
        std::find_if(keys.begin(), keys.end(), [&](const Key& k) { return item.key() == k.name; });
    if (key == keys.end()) return UnknownName("key", item.key(), NamesOf(keys));
    if (key->kind && item.value().type() != key->kind) {
      return Invalid("'", key->name, "' must be a JSON ", Json(*key->kind).type_name(), ", not ",
                     item.value().type_name());
    }
  }
  for (const Key& key : keys) {
    if (key.required && !object.contains(key.name)) return Invalid("'", key.name, "' is missing");
  }
  return absl::OkStatus();
}

// Null, and so empty to a loop, if absent.
const Json& Member(const Json& object, const char* key) {
  static const Json* const kNull = new Json();
  const auto found = object.find(key);
  return found == object.end() ? *kNull : *found;
}

absl::StatusOr<Attr> ReadAttr(const Json& json) {
  if (json.is_boolean()) return Attr(json.get<bool>());
  if (json.is_number_unsigned()) return Attr(json.get<uint64_t>());
  if (json.is_number_integer()) return Attr(json.get<int64_t>());
  if (json.is_number_float()) return Attr(json.get<double>());
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    if (absl::StartsWith(text, "$$")) return Attr(text.substr(1));
    return absl::StartsWith(text, "$") ? Attr(Param{text.substr(1)}) : Attr(text);
  }
  if (json.is_array()) {
    Attr::List list;
    for (const Json& element : json) {
      WK_ASSIGN_OR_RETURN(Attr next, ReadAttr(element));
      list.push_back(std::move(next));
    }
    return Attr(list);
  }
  double special = 0;
  if (json.size() == 1 && Member(json, "float").is_string() &&
      absl::SimpleAtod(json["float"].get<std::string>(), &special)) {
    return Attr(special);
  }
  return Invalid("expected a number, a string or a list, not ", json.type_name());
}

absl::Status ReadParam(const std::string& name, const Json& json, Graph& graph) {
  const bool is_described = json.is_object() && !json.contains("float");
  if (is_described) WK_RETURN_IF_ERROR(CheckObject(json, {{"default", {}}, {"doc", Kind::string}}));
  const Json& value = is_described ? Member(json, "default") : json;
  std::optional<Attr> fallback;
  if (!value.is_null()) {
    WK_ASSIGN_OR_RETURN(fallback, ReadAttr(value));
  }
  graph.Parameter(name, std::move(fallback), is_described ? json.value("doc", "") : "");
  return absl::OkStatus();
}

absl::StatusOr<InputSpec> ReadInput(const std::string& name, const Json& json) {
  WK_RETURN_IF_ERROR(CheckObject(json, {{"dtype", {}},
                                        {"shape", Kind::array},
                                        {"doc", Kind::string},
                                        {"mono", Kind::boolean},
                                        {"rate", {}},
                                        {"axes", Kind::string}}));
  InputSpec spec{.name = name, .doc = json.value("doc", ""), .mono = json.value("mono", false)};
  // A loop over one string visits that string.
  for (const Json& dtype : Member(json, "dtype")) {
    if (!dtype.is_string()) return Invalid("'dtype' must be a name or a list of names");
    WK_ASSIGN_OR_RETURN(spec.dtypes.emplace_back(), ParseDType(dtype.get<std::string>()));
  }
  if (json.contains("shape")) {
    WK_ASSIGN_OR_RETURN(const Attr shape, Within("shape", ReadAttr(json["shape"])));
    spec.shape = *shape.get<Attr::List>();
  }
  if (json.contains("rate")) {
    if (!json["rate"].is_number() || json["rate"] <= 0)
      return Invalid("'rate' must be a positive number");
    spec.rate = json["rate"].get<double>();
  }
  spec.axes = json.value("axes", "");
  if (json.contains("axes") && spec.axes != "YX" && spec.axes != "ZYX")
    return Invalid("'axes' must be \"YX\" or \"ZYX\"");
  return spec;
}

absl::StatusOr<PlotLabels> ReadPlot(const Json& json) {
  WK_RETURN_IF_ERROR(CheckObject(json, {{"title", Kind::string},
                                        {"x", Kind::string},
                                        {"y", Kind::string},
                                        {"value", Kind::string},
                                        {"decibels", Kind::boolean},
                                        {"photo", Kind::boolean},
                                        {"points", Kind::boolean}}));
  return PlotLabels{json.value("title", ""),       json.value("x", ""),
                    json.value("y", ""),           json.value("value", ""),
                    json.value("decibels", false), json.value("photo", false),
                    json.value("points", false)};
}

// The bytes of the files that a graph's nodes name, before any is read. Those that cannot be read
// are left for their nodes to report.
int64_t NamedBytes(const Json& graph, const std::filesystem::path& folder) {
  int64_t bytes = 0;
  for (const Json& subgraph : Member(graph, "subgraphs")) bytes += NamedBytes(subgraph, folder);
  for (const Json& node : Member(graph, "nodes")) {
    const Json& name = Member(Member(node, "attrs"), "file");
    if (Member(node, "op") != "constant" || !name.is_string()) continue;
    const auto path = PathInside(folder, name.get<std::string>(), "");
    if (path.ok()) bytes += ReadableSize(*path).value_or(0);
  }
  return bytes;
}

// The ops that a file may name: the table's, and the subgraphs that have been read so far.
struct Scope {
  absl::StatusOr<const OpDef*> Find(const std::string& name) const {
    if (const auto found = subgraphs.find(name); found != subgraphs.end()) return found->second;
    const absl::StatusOr<const OpDef*> op = table.Find(name);
    if (op.ok()) return op;
    std::vector<std::string> names = NamesOf(table.ops());
    for (const auto& entry : subgraphs) names.push_back(entry.first);
    return UnknownName("op", name, names);
  }

  const OpTable& table;
  std::map<std::string, const OpDef*> subgraphs = {};
};

// Reads the graph of a file, or one of its subgraphs.
class Loader {
 public:
  Loader(const Json& root, std::span<const int> lines, Scope& ops,
         const std::filesystem::path& path)
      : root_(root), lines_(lines), ops_(ops), path_(path) {}

  absl::StatusOr<Graph> Load(JsonText& text) && {
    std::span<const int> subgraph_lines = text.subgraph_node_lines;
    WK_RETURN_IF_ERROR(CheckHead());
    for (const Json& json : Member(root_, "subgraphs")) {
      const Json& name = Member(json, "name");
      WK_RETURN_IF_ERROR(
          Within(name.is_string() ? "subgraph '" + name.get<std::string>() + "'" : "subgraphs",
                 AddSubgraph(json, subgraph_lines)));
      subgraph_lines = subgraph_lines.subspan(Member(json, "nodes").size());
    }
    for (const std::string& name : text.keys["inputs"])
      WK_RETURN_IF_ERROR(AddInput(name, root_["inputs"][name]));
    WK_RETURN_IF_ERROR(ReadBody());
    WK_RETURN_IF_ERROR(AddOutputs(text.keys["outputs"]));
    WK_RETURN_IF_ERROR(graph_.data().status);
    return std::move(graph_);
  }

 private:
  absl::Status AddSubgraph(const Json& json, std::span<const int> lines) {
    const bool is_loop = json.contains("loop");
    WK_RETURN_IF_ERROR(CheckObject(
        json, {{"name", Kind::string, true},
               {"doc", Kind::string},
               {"params", Kind::object},
               {"inputs", Kind::array},
               {"nodes", Kind::array},
               is_loop ? Key{"loop", Kind::object} : Key{"output", Kind::string, true}}));
    std::vector<std::string> fixed;
    if (is_loop) {
      WK_RETURN_IF_ERROR(Within("loop", CheckObject(json["loop"], {{"outputs", Kind::object, true},
                                                                   {"fixed", Kind::array}})));
      for (const Json& input : Member(json["loop"], "fixed")) {
        if (!input.is_string()) return Invalid("'fixed' must list names");
        fixed.push_back(input.get<std::string>());
      }
    }
    const auto name = json["name"].get<std::string>();
    if (ops_.subgraphs.contains(name)) return Invalid("another subgraph has that name");
    WK_ASSIGN_OR_RETURN(Graph body, Loader(json, lines, ops_, path_).LoadSubgraph());
    ops_.subgraphs[name] = &graph_.Keep(is_loop ? Loop(name, std::move(body), fixed)
                                                : Subgraph(name, std::move(body)));
    return absl::OkStatus();
  }

  // Its inputs are a list, since their order matters. Each is a name, or {name: what it takes}.
  absl::StatusOr<Graph> LoadSubgraph() && {
    for (const Json& input : Member(root_, "inputs")) {
      if (!input.is_string() && !(input.is_object() && input.size() == 1))
        return Invalid("'inputs' must list names");
      WK_RETURN_IF_ERROR(input.is_string() ? AddInput(input.get<std::string>(), Json::object())
                                           : AddInput(input.begin().key(), input.front()));
    }
    WK_RETURN_IF_ERROR(ReadBody());
    if (root_.contains("loop")) {
      for (const auto& item : root_["loop"]["outputs"].items())
        WK_RETURN_IF_ERROR(AddOutput(item.key(), item.value()));
    } else {
      const auto output = root_["output"].get<std::string>();
      if (!operands_.contains(output)) return Within("output", UnknownNode(output));
      graph_.Output(output, operands_[output]);
    }
    WK_RETURN_IF_ERROR(graph_.data().status);
    return std::move(graph_);
  }

  const Json& Node(int i) const { return root_["nodes"][i]; }

  std::string Where(int i) const {
    if (!Node(i).is_object()) return absl::StrCat("entry ", i + 1, " of 'nodes'");
    const Json& name = Member(Node(i), "name");
    return absl::StrCat("line ", lines_[i],
                        name.is_string() ? ": node '" + name.get<std::string>() + "'" : "");
  }

  absl::Status CheckHead() const {
    const Json& format = Member(root_, "wavekiln");
    if (!format.is_number()) return Invalid("it is not a graph file: it lacks \"wavekiln\": 1");
    if (format != kGraphFormat) {
      return Invalid("it has format version ", format.dump(), ", but this release reads version ",
                     kGraphFormat, "; a later one needs a newer wavekiln");
    }
    return CheckObject(root_, {{"wavekiln", {}},
                               {"$schema", Kind::string},
                               {"doc", Kind::string},
                               {"params", Kind::object},
                               {"inputs", Kind::object},
                               {"nodes", Kind::array},
                               {"outputs", Kind::object, true},
                               {"plots", Kind::object},
                               {"subgraphs", Kind::array}});
  }

  absl::Status AddInput(const std::string& name, const Json& json) {
    WK_ASSIGN_OR_RETURN(InputSpec spec, Within("input '" + name + "'", ReadInput(name, json)));
    operands_[name] = graph_.Input(std::move(spec), {path_.c_str(), 0});
    return absl::OkStatus();
  }

  absl::Status ReadBody() {
    graph_.set_doc(root_.value("doc", ""));
    for (const auto& item : Member(root_, "params").items())
      WK_RETURN_IF_ERROR(
          Within("parameter '" + item.key() + "'", ReadParam(item.key(), item.value(), graph_)));
    WK_RETURN_IF_ERROR(IndexNodes());
    return AddNodes();
  }

  absl::Status IndexNodes() {
    const std::vector<Key> keys = {{"name", Kind::string, true},
                                   {"op", Kind::string, true},
                                   {"inputs", Kind::array},
                                   {"attrs", Kind::object},
                                   {"repeat", {}}};
    for (int i = 0; i < std::ssize(Member(root_, "nodes")); ++i) {
      WK_RETURN_IF_ERROR(Within(Where(i), CheckObject(Node(i), keys)));
      const auto name = Node(i)["name"].get<std::string>();
      if (!operands_.emplace(name, Operand()).second) {
        return Invalid(Where(i), ": another node or input has that name");
      }
      waiting_.emplace(name, i);
    }
    return absl::OkStatus();
  }

  // Depth first, on a stack of our own, since a chain may be any length.
  absl::Status AddNodes() {
    struct Visit {
      int node;
      size_t next_input = 0;
    };
    std::vector<Visit> path;
    std::vector<bool> entered(waiting_.size());
    for (int start = 0; start < std::ssize(entered); ++start) {
      if (!entered[start]) path.push_back({start});
      while (!path.empty()) {
        const int node = path.back().node;
        entered[node] = true;
        const Json& inputs = Member(Node(node), "inputs");
        if (path.back().next_input == inputs.size()) {
          WK_RETURN_IF_ERROR(Within(Where(node), AddNode(node)));
          path.pop_back();
          continue;
        }
        const Json& input = inputs[path.back().next_input++];
        const auto source =
            input.is_string() ? waiting_.find(input.get<std::string>()) : waiting_.end();
        if (source == waiting_.end()) continue;
        if (entered[source->second]) {
          return Invalid(
              Where(node), ": its input '", source->first,
              "' depends on it, which makes a cycle; a graph cannot feed back, except by a loop");
        }
        path.push_back({source->second});
      }
    }
    return absl::OkStatus();
  }

  absl::Status UnknownNode(const std::string& name) const {
    std::vector<std::string> names = KeysOf(operands_);
    std::sort(names.begin(), names.end());
    return UnknownName("node or input", name, names);
  }

  absl::StatusOr<Arg> ReadArg(const Json& json) const {
    if (json.is_string()) {
      const auto name = json.get<std::string>();
      if (const auto found = operands_.find(name); found != operands_.end())
        return Arg(found->second);
      if (!absl::StartsWith(name, "$")) return UnknownNode(name);
    }
    WK_ASSIGN_OR_RETURN(Attr number, Within("inputs", ReadAttr(json)));
    return Arg(std::move(number));
  }

  absl::Status AddNode(int i) {
    WK_ASSIGN_OR_RETURN(const OpDef* op, ops_.Find(Node(i)["op"].get<std::string>()));
    std::vector<Arg> inputs;
    for (const Json& input : Member(Node(i), "inputs")) {
      WK_ASSIGN_OR_RETURN(Arg arg, ReadArg(input));
      inputs.push_back(std::move(arg));
    }
    Attrs attrs;
    for (const auto& item : Member(Node(i), "attrs").items()) {
      WK_ASSIGN_OR_RETURN(const AttrDef* def, op->FindAttr(item.key()));
      // As in Python, None and False mean the choice "none". Otherwise None is the default.
      const bool is_none = item.value().is_null() || item.value() == false;
      if (is_none && std::ranges::count(def->choices, "none") > 0) {
        attrs.emplace(item.key(), "none");
      } else if (!item.value().is_null()) {
        WK_ASSIGN_OR_RETURN(Attr value, Within(item.key(), ReadAttr(item.value())));
        attrs.emplace(item.key(), std::move(value));
      }
    }
    WK_RETURN_IF_ERROR(op->Check(static_cast<int>(inputs.size()), attrs));
    if (op->read_files != nullptr) WK_RETURN_IF_ERROR(op->read_files(attrs, path_.parent_path()));
    const auto name = Node(i)["name"].get<std::string>();
    operands_[name] =
        graph_.Apply(*op, inputs, std::move(attrs), {path_.c_str(), lines_[i]}).Named(name);
    if (Node(i).contains("repeat")) {
      WK_ASSIGN_OR_RETURN(Attr count, Within("repeat", ReadAttr(Node(i)["repeat"])));
      operands_[name].Repeated(std::move(count));
    }
    waiting_.erase(name);
    return absl::OkStatus();
  }

  absl::Status AddOutput(const std::string& name, const Json& source) {
    const std::string where = "output '" + name + "'";
    if (!source.is_string()) return Invalid(where, " must be the name of a node");
    const auto found = operands_.find(source.get<std::string>());
    if (found == operands_.end()) return Within(where, UnknownNode(source.get<std::string>()));
    PlotLabels plot;
    if (const Json& plots = Member(root_, "plots"); plots.contains(name)) {
      WK_ASSIGN_OR_RETURN(plot, Within("the plot of " + where, ReadPlot(plots[name])));
    }
    graph_.Output(name, found->second, std::move(plot));
    return absl::OkStatus();
  }

  absl::Status AddOutputs(const std::vector<std::string>& names) {
    for (const std::string& name : names)
      WK_RETURN_IF_ERROR(AddOutput(name, root_["outputs"][name]));
    for (const auto& item : Member(root_, "plots").items()) {
      if (root_["outputs"].contains(item.key())) continue;
      return Within("plots", UnknownName("output", item.key(), NamesOf(graph_.data().outputs)));
    }
    return absl::OkStatus();
  }

  const Json& root_;
  std::span<const int> lines_;
  Scope& ops_;
  const std::filesystem::path& path_;
  Graph graph_;
  absl::flat_hash_map<std::string, Operand> operands_;
  absl::flat_hash_map<std::string, int> waiting_;  // Nodes that are not yet in the graph.
};

}  // namespace

absl::StatusOr<Graph> ParseGraph(const std::string& text, const OpTable& ops,
                                 const std::filesystem::path& path) {
  WK_ASSIGN_OR_RETURN(JsonText json, Within(path.string(), ParseJson(text)));
  if (const int64_t named = NamedBytes(json.root, path.parent_path());
      named > 0 && named + std::ssize(text) > kMaxGraphBytes) {
    return PastLimit(path.string(), ": the files of its constants have ", FormatBytes(named),
                     ", but with its text the limit is ", FormatBytes(kMaxGraphBytes),
                     "; make the largest inputs");
  }
  Scope scope{ops};
  return Within(path.string(), Loader(json.root, json.node_lines, scope, path).Load(json));
}

absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path, const OpTable& ops) {
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxGraphBytes));
  return ParseGraph(text, ops, path);
}

absl::StatusOr<Attr> ParseAttr(const std::string& text) {
  WK_ASSIGN_OR_RETURN(const JsonText json, ParseJson(text));
  return ReadAttr(json.root);
}

}  // namespace wavekiln

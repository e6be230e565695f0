#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graphdef.pb.h"
#include "wavekiln/tools/import/network.h"
#include "wavekiln/tools/import/values.h"

namespace wavekiln::foreign {
namespace {

// A few bytes can ask for a value to be repeated any number of times.
constexpr int64_t kMostListedBytes = 1 << 28;
constexpr int kMostCallDepth = 32;
constexpr int kMostInlinedNodes = 100000;
// Before this version, an empty shape also stood for an unknown one.
constexpr int kFirstWithScalarPlaceholders = 22;

absl::StatusOr<DType> TensorFlowType(int code) {
  using enum DType;
  const std::map<int, DType> types = {
      {1, kFloat32},     {2, kFloat64},   {3, kInt32},   {4, kUint8},     {5, kInt16},
      {6, kInt8},        {8, kComplex64}, {9, kInt64},   {10, kBool},     {17, kUint16},
      {18, kComplex128}, {22, kUint32},   {23, kUint64}, {14, kBfloat16}, {19, kFloat16}};
  std::map<int, std::string> others = {{7, "string"}, {20, "resource"}, {21, "variant"}};
  code %= 100;  // References add 100.
  if (types.contains(code)) return types.at(code);
  return absl::UnimplementedError("the type " +
                                  others.emplace(code, absl::StrCat(code)).first->second);
}

// Functions are written out at each call.
class GraphDefReader {
 public:
  GraphDefReader(const std::filesystem::path& path, const graphdef::Graph& graph)
      : graph_(graph),
        network_{path.filename()},
        has_switch_(std::ranges::count(graph.nodes(), "Switch", &graphdef::Node::op) > 0) {
    for (const auto& function : graph.library().functions())
      functions_[function.signature().name()] = &function;
  }

  absl::StatusOr<Network> Read() && {
    Scope scope;
    WK_RETURN_IF_ERROR(AddAll(graph_.nodes(), scope));
    for (const bool identities_only : {true, false}) {
      for (int id = 0; id < graph_.nodes_size(); ++id) {
        const std::string& op = network_.nodes[id].op;
        if (!is_read_.contains(id) &&
            (identities_only ? op == "Identity" : !op.empty() && op != "NoOp" && op != "Assert"))
          network_.outputs.push_back({network_.nodes[id].name, {id}});
      }
      if (!network_.outputs.empty()) break;
    }
    return std::move(network_);
  }

 private:
  using Ports = std::vector<std::optional<Network::Port>>;
  struct Scope {
    std::string prefix = {};
    int depth = 0;
    std::map<std::string, Network::Port> ports = {};
  };

  int Append(Network::Node node) {
    network_.nodes.push_back(std::move(node));
    return static_cast<int>(network_.nodes.size()) - 1;
  }

  absl::StatusOr<Tensor> ReadTensor(const graphdef::Tensor& proto) {
    WK_ASSIGN_OR_RETURN(const DType dtype, TensorFlowType(proto.dtype()));
    TensorType type = {dtype, {}};
    for (const auto& axis : proto.shape().axes()) type.shape.push_back(axis.size());
    WK_RETURN_IF_ERROR(CheckShape(type.shape));
    if (!proto.content().empty()) return FromBytes(type, proto.content());
    if ((listed_bytes_ += type.bytes()) > kMostListedBytes)
      return PastLimit(ToString(type),
                       " takes the constants that are given as lists past the limit of ",
                       FormatBytes(kMostListedBytes));
    const auto from = [&](const auto& list) { return FromList(type, list, /*repeats=*/true); };
    switch (dtype) {
      case DType::kFloat32:
        return from(proto.floats());
      case DType::kFloat16:
      case DType::kBfloat16:
        return from(proto.halves());
      case DType::kFloat64:
        return from(proto.doubles());
      case DType::kComplex64:
        return from(proto.float_pairs());
      case DType::kComplex128:
        return from(proto.double_pairs());
      case DType::kInt64:
        return from(proto.int64s());
      case DType::kUint32:
        return from(proto.uint32s());
      case DType::kUint64:
        return from(proto.uint64s());
      case DType::kBool:
        return from(proto.bools());
      default:
        return from(proto.ints());
    }
  }

  absl::StatusOr<Attr> ReadAttr(const graphdef::Value& value) {
    if (value.has_dtype()) return TensorFlowType(value.dtype());
    if (value.has_tensor()) return ReadTensor(value.tensor());
    if (value.has_list())
      return Attr(
          Tensor(std::vector(value.list().integers().begin(), value.list().integers().end())));
    if (value.has_function()) return Attr(value.function().name());
    if (value.has_text()) return Attr(value.text());
    if (value.has_number()) return Attr(value.number());
    return Attr(value.has_flag() ? int64_t{value.flag()} : value.integer());
  }

  // "name" or "name:2"; in a function, "name:output:2".
  absl::StatusOr<Network::Port> Find(const std::string& text, const Scope& scope) {
    const std::vector<std::string> parts = absl::StrSplit(text, ':');
    const auto found = scope.ports.find(parts[0]);
    int result = 0;
    if (found == scope.ports.end() ||
        (parts.size() > 1 && (!absl::SimpleAtoi(parts.back(), &result) || result < 0)))
      return Invalid("its input '", text, "' is not in the file, which may be cut off");
    const Network::Port port =
        parts.size() > 1 ? Network::Port{found->second.node, result} : found->second;
    is_read_.insert(port.node);
    if (network_.nodes[port.node].op != "Switch") return port;
    // Only one of its results exists, so each gets a node.
    return Network::Port{
        Append({text, "Switch", {{{port.node, 0}}, {{port.node, 1}}}, {{"side", port.result}}})};
  }

  // "^name" only says what runs first. That matters for the branches of a Switch.
  absl::Status AddInput(const std::string& text, const Scope& scope, Network::Node& node) {
    const bool only_orders = absl::StartsWith(text, "^");
    WK_ASSIGN_OR_RETURN(const Network::Port port, Find(text.substr(only_orders ? 1 : 0), scope));
    const std::string& op = network_.nodes[port.node].op;
    if (!only_orders) node.inputs.emplace_back(port);
    if (only_orders && has_switch_ && (op == "Identity" || op == "NoOp"))
      node.after.push_back(port.node);
    return absl::OkStatus();
  }

  // Appends the results of the function that an attribute names to the node's inputs.
  absl::Status Inline(const char* attr, const Ports& arguments, const Scope& outer,
                      Network::Node& node) {
    const std::string* name =
        node.attrs.contains(attr) ? node.attrs.at(attr).get<std::string>() : nullptr;
    if (name == nullptr || !functions_.contains(*name))
      return Invalid("its function is not in the file, which may be cut off");
    const graphdef::Function& function = *functions_.at(*name);
    if (outer.depth == kMostCallDepth ||
        (inlined_bytes_ += static_cast<int64_t>(function.ByteSizeLong())) > kMostListedBytes ||
        (inlined_nodes_ += function.nodes_size()) > kMostInlinedNodes)
      return PastLimit("functions nest more than ", kMostCallDepth,
                       " deep, or unroll to more than ", kMostInlinedNodes, " nodes or ",
                       FormatBytes(kMostListedBytes));
    if (function.signature().inputs_size() != std::ssize(arguments))
      return Invalid("its function takes other arguments");
    Scope scope = {node.name + "/", outer.depth + 1};
    for (size_t i = 0; const auto& input : function.signature().inputs())
      scope.ports[input.name()] = *arguments[i++];
    WK_RETURN_IF_ERROR(AddAll(function.nodes(), scope));
    for (const auto& output : function.signature().outputs()) {
      const auto result =
          std::ranges::find(function.results(), output.name(), &graphdef::Function::Result::name);
      WK_ASSIGN_OR_RETURN(node.inputs.emplace_back(),
                          Find(result != function.results().end() ? result->source() : "", scope));
    }
    node.results = function.signature().outputs_size();
    return absl::OkStatus();
  }

  InputSpec SpecOf(const graphdef::Node& proto) {
    InputSpec spec = {proto.name()};
    for (const auto& attr : proto.attrs()) {
      const graphdef::Shape& shape = attr.value().shape();
      if (attr.name() == "dtype")
        spec.dtypes = {TensorFlowType(attr.value().dtype()).value_or(DType::kFloat32)};
      if (attr.name() != "shape" || shape.unknown_rank()) continue;
      if (shape.axes().empty() && graph_.has_versions() &&
          graph_.versions().producer() < kFirstWithScalarPlaceholders)
        continue;
      spec.shape.emplace();
      for (const auto& axis : shape.axes()) spec.shape->push_back(network_.SizeOf(axis.size()));
    }
    return spec;
  }

  absl::Status Fill(const graphdef::Node& proto, const Scope& scope, int id) {
    Network::Node node = network_.nodes[id];
    for (const std::string& input : proto.inputs())
      WK_RETURN_IF_ERROR(AddInput(input, scope, node));
    for (const auto& attr : proto.attrs())
      WK_RETURN_IF_ERROR(SetAttr(node, attr.name(), ReadAttr(attr.value())));
    if (node.op == "Placeholder" || node.op == "PlaceholderV2") {
      network_.inputs.push_back({SpecOf(proto), id});
      network_.inputs.back().spec.name = node.name;
      node = {.name = node.name, .op = "", .flaw = node.flaw};
    } else if (absl::EndsWith(node.op, "PartitionedCall")) {
      WK_RETURN_IF_ERROR(Inline("f", std::exchange(node.inputs, {}), scope, node));
    } else if ((node.op == "If" || node.op == "StatelessIf") && !node.inputs.empty()) {
      const Ports arguments(node.inputs.begin() + 1, node.inputs.end());
      node.inputs.resize(1);
      for (const char* branch : {"then_branch", "else_branch"})
        WK_RETURN_IF_ERROR(Inline(branch, arguments, scope, node));
    }
    network_.nodes[id] = std::move(node);
    return absl::OkStatus();
  }

  // Nodes may come in any order, so all are named first.
  absl::Status AddAll(const google::protobuf::RepeatedPtrField<graphdef::Node>& nodes,
                      Scope& scope) {
    int id = static_cast<int>(network_.nodes.size());
    for (const graphdef::Node& node : nodes) {
      if (node.name().empty() || node.op().empty())
        return Invalid("it is not a frozen GraphDef: a node lacks its name or its op");
      if (!scope.ports
               .emplace(node.name(), Network::Port{Append({scope.prefix + node.name(), node.op()})})
               .second)
        return Invalid("two nodes are called '", node.name(), "'");
    }
    for (const graphdef::Node& node : nodes)
      WK_RETURN_IF_ERROR(Within("node '" + node.name() + "'", Fill(node, scope, id++)));
    return absl::OkStatus();
  }

  const graphdef::Graph& graph_;
  Network network_;
  bool has_switch_;
  std::map<std::string, const graphdef::Function*> functions_;
  std::set<int> is_read_;
  int64_t listed_bytes_ = 0;
  int64_t inlined_bytes_ = 0;
  int64_t inlined_nodes_ = 0;
};

}  // namespace

absl::StatusOr<Network> ReadGraphDef(const std::filesystem::path& path, const std::string& bytes) {
  graphdef::Graph graph;
  if (!graph.ParseFromString(bytes) || graph.nodes().empty())
    return Invalid("it is cut off, or is not a frozen GraphDef; a SavedModel must be frozen first");
  return GraphDefReader(path, graph).Read();
}

}  // namespace wavekiln::foreign

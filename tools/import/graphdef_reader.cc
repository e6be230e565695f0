#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "graphdef.pb.h"
#include "wavekiln/tools/import/network.h"
#include "wavekiln/tools/import/values.h"

namespace wavekiln::foreign {
namespace {

// A few bytes can ask for a value to be repeated any number of times.
constexpr int64_t kMostListedBytes = 1 << 28;
// Before this version, an empty shape also stood for an unknown one.
constexpr int kFirstWithScalarPlaceholders = 22;

absl::StatusOr<DType> TensorFlowType(int code) {
  using enum DType;
  const std::map<int, DType> types = {
      {1, kFloat32},     {2, kFloat64},   {3, kInt32},  {4, kUint8}, {5, kInt16},
      {6, kInt8},        {8, kComplex64}, {9, kInt64},  {10, kBool}, {17, kUint16},
      {18, kComplex128}, {22, kUint32},   {23, kUint64}};
  std::map<int, std::string> others = {
      {7, "string"}, {14, "bfloat16"}, {19, "half"}, {20, "resource"}, {21, "variant"}};
  code %= 100;  // References add 100.
  if (types.contains(code)) return types.at(code);
  return absl::UnimplementedError("the type " +
                                  others.emplace(code, absl::StrCat(code)).first->second);
}

class GraphDefReader {
 public:
  GraphDefReader(const std::filesystem::path& path, const graphdef::Graph& graph)
      : graph_(graph), network_{path.filename()}, is_read_(graph.nodes_size()) {}

  absl::StatusOr<Network> Read() && {
    for (const graphdef::Node& node : graph_.nodes()) {
      if (node.name().empty() || node.op().empty())
        return Invalid("it is not a frozen GraphDef: a node lacks its name or its op");
      if (!ids_.emplace(node.name(), ids_.size()).second)
        return Invalid("two nodes are called '", node.name(), "'");
    }
    for (const graphdef::Node& node : graph_.nodes())
      WK_RETURN_IF_ERROR(Within("node '" + node.name() + "'", Add(node)));
    for (const bool identities_only : {true, false}) {
      for (int id = 0; id < graph_.nodes_size(); ++id) {
        const std::string& op = network_.nodes[id].op;
        if (!is_read_[id] &&
            (identities_only ? op == "Identity" : !op.empty() && op != "NoOp" && op != "Assert"))
          network_.outputs.push_back({network_.nodes[id].name, {id}});
      }
      if (!network_.outputs.empty()) break;
    }
    return std::move(network_);
  }

 private:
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
    if (value.has_text()) return Attr(value.text());
    if (value.has_number()) return Attr(value.number());
    return Attr(value.has_flag() ? int64_t{value.flag()} : value.integer());
  }

  // "name", "name:2", or "^name", which only says what runs first.
  absl::Status AddInput(absl::string_view text, Network::Node& node) {
    const bool only_orders = absl::ConsumePrefix(&text, "^");
    const size_t colon = text.rfind(':');
    uint32_t result = 0;
    if (colon != text.npos && absl::SimpleAtoi(text.substr(colon + 1), &result))
      text = text.substr(0, colon);
    const auto found = ids_.find(absl::StrCat(text));
    if (found == ids_.end() || result > INT32_MAX)
      return Invalid("its input '", text, "' is not in the file, which may be cut off");
    is_read_[found->second] = true;
    if (!only_orders) node.inputs.push_back(Network::Port{found->second, static_cast<int>(result)});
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

  absl::Status Add(const graphdef::Node& proto) {
    Network::Node node = {proto.name(), proto.op()};
    for (const std::string& input : proto.inputs()) WK_RETURN_IF_ERROR(AddInput(input, node));
    for (const auto& attr : proto.attrs())
      WK_RETURN_IF_ERROR(SetAttr(node, attr.name(), ReadAttr(attr.value())));
    if (node.op == "Placeholder" || node.op == "PlaceholderV2") {
      network_.inputs.push_back({SpecOf(proto), static_cast<int>(network_.nodes.size())});
      node = {.name = node.name, .op = "", .flaw = node.flaw};
    }
    network_.nodes.push_back(std::move(node));
    return absl::OkStatus();
  }

  const graphdef::Graph& graph_;
  Network network_;
  std::map<std::string, int> ids_;
  std::vector<bool> is_read_;
  int64_t listed_bytes_ = 0;
};

}  // namespace

absl::StatusOr<Network> ReadGraphDef(const std::filesystem::path& path, const std::string& bytes) {
  graphdef::Graph graph;
  if (!graph.ParseFromString(bytes) || graph.nodes().empty())
    return Invalid("it is cut off, or is not a frozen GraphDef; a SavedModel must be frozen first");
  return GraphDefReader(path, graph).Read();
}

}  // namespace wavekiln::foreign

#include <onnx/onnx_pb.h>

#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/import/network.h"
#include "wavekiln/tools/import/values.h"

namespace wavekiln::foreign {
namespace {

namespace fs = std::filesystem;
using Proto = onnx::TensorProto;

// An unknown type is kUnimplemented, which is an error only if an output needs it.
absl::StatusOr<DType> OnnxType(int64_t code) {
  using enum DType;
  const std::map<int64_t, DType> types = {{Proto::FLOAT, kFloat32},
                                          {Proto::DOUBLE, kFloat64},
                                          {Proto::FLOAT16, kFloat16},
                                          {Proto::BFLOAT16, kBfloat16},
                                          {Proto::BOOL, kBool},
                                          {Proto::INT8, kInt8},
                                          {Proto::INT16, kInt16},
                                          {Proto::INT32, kInt32},
                                          {Proto::INT64, kInt64},
                                          {Proto::UINT8, kUint8},
                                          {Proto::UINT16, kUint16},
                                          {Proto::UINT32, kUint32},
                                          {Proto::UINT64, kUint64},
                                          {Proto::COMPLEX64, kComplex64},
                                          {Proto::COMPLEX128, kComplex128}};
  if (types.contains(code)) return types.at(code);
  const bool is_named = code >= 0 && code <= Proto::DataType_MAX;
  return absl::UnimplementedError(absl::StrCat(
      "the type ", is_named ? Proto::DataType_Name(static_cast<int>(code)) : absl::StrCat(code)));
}

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class OnnxReader {
 public:
  explicit OnnxReader(const fs::path& path)
      : folder_(path.parent_path()), network_{path.filename()} {}

  absl::StatusOr<Network> Read(const onnx::ModelProto& model) && {
    for (const auto& opset : model.opset_import()) {
      if (IsStandard(opset.domain())) network_.opset = opset.version();
    }
    if (!model.has_graph() || network_.opset < 1)
      return Invalid("it is cut off, or is not an ONNX model: it lacks a graph or an opset");
    WK_ASSIGN_OR_RETURN(network_.outputs, AddGraph(model.graph()));
    return std::move(network_);
  }

 private:
  absl::StatusOr<Tensor> ReadExternal(const Proto& proto, const TensorType& type) {
    std::map<std::string, std::string> keys = {{"offset", "0"},
                                               {"length", absl::StrCat(type.bytes())}};
    for (const auto& entry : proto.external_data()) keys[entry.key()] = entry.value();
    WK_ASSIGN_OR_RETURN(const fs::path path, PathInside(folder_, keys["location"], "model's"));
    WK_ASSIGN_OR_RETURN(const int64_t size, ReadableSize(path));
    int64_t offset = 0;
    int64_t length = 0;
    if (!absl::SimpleAtoi(keys["offset"], &offset) || !absl::SimpleAtoi(keys["length"], &length) ||
        offset < 0 || length != type.bytes() || length > size - offset)
      return Invalid(ToString(type), " is not the ", keys["length"], " bytes at ", keys["offset"],
                     " of ", keys["location"], ", which has ", size);
    if ((external_bytes_ += length) > kMaxFileBytes)
      return PastLimit("the model's external data is past the limit of 2 GiB");
    WK_ASSIGN_OR_RETURN(const auto file, OpenFile::ForReading(path));
    std::string bytes(length, 0);
    WK_RETURN_IF_ERROR(file->ReadAt(offset, std::as_writable_bytes(std::span(bytes))));
    return FromBytes(type, bytes);
  }

  absl::StatusOr<Tensor> ReadTensor(const Proto& proto) {
    WK_ASSIGN_OR_RETURN(const DType dtype, OnnxType(proto.data_type()));
    const TensorType type = {dtype, {proto.dims().begin(), proto.dims().end()}};
    WK_RETURN_IF_ERROR(CheckShape(type.shape));
    if (proto.data_location() == Proto::EXTERNAL) return ReadExternal(proto, type);
    if (proto.has_raw_data()) return FromBytes(type, proto.raw_data());
    if (PartOf(dtype) == DType::kFloat32) return FromList(type, proto.float_data());
    if (PartOf(dtype) == DType::kFloat64) return FromList(type, proto.double_data());
    if (dtype == DType::kInt64) return FromList(type, proto.int64_data());
    if (dtype == DType::kUint32 || dtype == DType::kUint64)
      return FromList(type, proto.uint64_data());
    return FromList(type, proto.int32_data());
  }

  absl::StatusOr<Attr> ReadAttr(const onnx::AttributeProto& attr) {
    if (attr.name() == "to" || attr.name() == "output_datatype") return OnnxType(attr.i());
    switch (attr.type()) {
      case onnx::AttributeProto::INT:
        return Attr(attr.i());
      case onnx::AttributeProto::FLOAT:
        return Attr(attr.f());
      case onnx::AttributeProto::STRING:
        return Attr(attr.s());
      case onnx::AttributeProto::STRINGS:
        return Attr(absl::StrJoin(attr.strings(), " "));
      case onnx::AttributeProto::INTS:
        return Attr(Tensor(std::vector(attr.ints().begin(), attr.ints().end())));
      case onnx::AttributeProto::FLOATS:
        return Attr(Tensor(std::vector(attr.floats().begin(), attr.floats().end())));
      case onnx::AttributeProto::TENSOR:
        return ReadTensor(attr.t());
      default:
        return absl::UnimplementedError("the attribute '" + attr.name() + "'");
    }
  }

  void Add(Network::Node node, const std::vector<std::string>& results) {
    for (int i = 0; const std::string& name : results)
      scopes_.back()[name] = {static_cast<int>(network_.nodes.size()), i++};
    network_.nodes.push_back(std::move(node));
  }

  absl::StatusOr<Network::Port> Find(const std::string& name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (scope->contains(name)) return scope->at(name);
    }
    return Invalid(
        "'", name,
        "' is read before any node makes it: the model is damaged, out of order or has a cycle");
  }

  void AddInput(const onnx::ValueInfoProto& input) {
    const auto& type = input.type().tensor_type();
    const absl::StatusOr<DType> dtype = OnnxType(type.elem_type());
    InputSpec spec = {input.name(), {dtype.value_or(DType::kFloat32)}};
    if (type.has_shape()) spec.shape.emplace();
    for (const auto& dim : type.shape().dim())
      spec.shape->push_back(
          network_.SizeOf(dim.has_dim_value() ? dim.dim_value() : -1, dim.dim_param()));
    network_.inputs.push_back({spec, static_cast<int>(network_.nodes.size())});
    Add({.name = input.name(),
         .op = "",
         .flaw = input.type().has_tensor_type() ? absl::StrCat(dtype.status().message())
                                                : "a sequence, map or optional"},
        {input.name()});
  }

  // The results of both branches follow the condition as inputs.
  absl::Status AddBranches(const onnx::NodeProto& proto, Network::Node& node) {
    for (const char* branch : {"then_branch", "else_branch"}) {
      const auto attr = std::ranges::find(proto.attribute(), branch, &onnx::AttributeProto::name);
      if (attr == proto.attribute().end() || attr->g().output_size() != node.results)
        return Invalid("its ", branch, " is missing or has other outputs");
      WK_ASSIGN_OR_RETURN(const std::vector<Network::Output> results, AddGraph(attr->g()));
      for (const Network::Output& result : results) node.inputs.emplace_back(result.port);
    }
    return absl::OkStatus();
  }

  absl::Status Fill(const onnx::NodeProto& proto, Network::Node& node) {
    for (const std::string& name : proto.input()) {
      node.inputs.emplace_back();
      if (name.empty()) continue;
      WK_ASSIGN_OR_RETURN(node.inputs.back(), Find(name));
    }
    if (node.op == "If") return AddBranches(proto, node);
    for (const auto& attr : proto.attribute())
      WK_RETURN_IF_ERROR(SetAttr(node, attr.name(), ReadAttr(attr)));
    return absl::OkStatus();
  }

  // Protobuf limits how deep graphs nest.
  absl::StatusOr<std::vector<Network::Output>> AddGraph(const onnx::GraphProto& graph) {
    scopes_.emplace_back();
    for (const Proto& tensor : graph.initializer()) {
      Network::Node node = {tensor.name(), "Constant"};
      WK_RETURN_IF_ERROR(
          Within("initializer '" + node.name + "'", SetAttr(node, "value", ReadTensor(tensor))));
      Add(std::move(node), {tensor.name()});
    }
    for (const auto& sparse : graph.sparse_initializer())
      Add({.name = sparse.values().name(), .op = "Constant", .flaw = "a sparse value"},
          {sparse.values().name()});
    for (const auto& input : graph.input()) {
      if (scopes_.size() == 1 && !scopes_[0].contains(input.name())) AddInput(input);
    }
    for (const onnx::NodeProto& proto : graph.node()) {
      Network::Node node = {
          .name = proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
          .op =
              IsStandard(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
          .results = proto.output_size()};
      WK_RETURN_IF_ERROR(Within("node '" + node.name + "'",
                                node.op.empty() ? Invalid("it has no op") : Fill(proto, node)));
      Add(std::move(node), {proto.output().begin(), proto.output().end()});
    }
    std::vector<Network::Output> outputs;
    for (const auto& output : graph.output()) {
      WK_ASSIGN_OR_RETURN(const Network::Port port, Find(output.name()));
      outputs.push_back({output.name(), port});
    }
    scopes_.pop_back();
    return outputs;
  }

  fs::path folder_;
  Network network_;
  std::vector<std::map<std::string, Network::Port>> scopes_;
  int64_t external_bytes_ = 0;
};

}  // namespace

absl::StatusOr<Network> ReadOnnx(const fs::path& path, const std::string& bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) return Invalid("it is cut off, or is not an ONNX model");
  return OnnxReader(path).Read(model);
}

}  // namespace wavekiln::foreign

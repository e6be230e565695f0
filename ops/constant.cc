#include "wavekiln/ops/constant.h"

#include <algorithm>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// Part by part, so that a complex integer keeps all of its 64 bits.
absl::StatusOr<Scalar> ElementOf(const Attr& value, DType dtype) {
  const auto* pair = value.get<Attr::List>();
  if (IsComplex(dtype) && pair != nullptr && pair->size() == 2) {
    WK_ASSIGN_OR_RETURN(const Scalar re, ElementOf(pair->front(), PartOf(dtype)));
    WK_ASSIGN_OR_RETURN(const Scalar im, ElementOf(pair->back(), PartOf(dtype)));
    return Scalar{re.re, im.re};
  }
  WK_ASSIGN_OR_RETURN(const Term given, LiteralOf(value));
  WK_ASSIGN_OR_RETURN(const Term element, LiteralAs(given, dtype));
  return *element.literal();
}

absl::StatusOr<Tensor> TensorOf(const OpCall& call) {
  if (!call.Has("values")) return Invalid("it needs 'values', or a 'file' named in a graph file");
  const Attr& values = call.Get("values");
  if (const auto* tensor = values.get<Tensor>()) return *tensor;
  const bool is_list = values.get<Attr::List>() != nullptr;
  const std::span<const Attr> list =
      is_list ? std::span(*values.get<Attr::List>()) : std::span(&values, 1);
  TensorType type = {call.Has("dtype") ? call.Type("dtype") : DType::kFloat32, {}};
  if (is_list) type.shape = {std::ssize(list)};
  if (call.Has("shape")) type.shape = call.Integers("shape");
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (type.elements() != std::ssize(list)) {
    return Invalid(ToString(type), " takes a flat list of ", type.elements(), " values, not ",
                   list.size(), IsComplex(type.dtype) ? "; a complex one is [re, im]" : "");
  }
  Tensor tensor(type);
  for (int64_t i = 0; i < std::ssize(list); ++i) {
    WK_ASSIGN_OR_RETURN(const Scalar element, Within("values", ElementOf(list[i], type.dtype)));
    StoreScalar(element, type.dtype, tensor.mutable_bytes().data(), i);
  }
  return tensor;
}

absl::StatusOr<Value> ExpandConstant(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(Tensor tensor, TensorOf(call));
  if (tensor.elements() != 1) return call.builder().Constant(std::move(tensor));
  // One element becomes a literal in the kernels that read it.
  const Scalar element = LoadScalar(tensor.dtype(), tensor.bytes().data(), 0);
  return call.builder().Fill(Term::Literal(element, tensor.dtype()), tensor.shape());
}

absl::StatusOr<Value> ExpandSet(const OpCall& call) {
  const DType dtype = call.Type("dtype");
  const Shape shape = call.Integers("shape");
  WK_RETURN_IF_ERROR(CheckShape(shape));
  WK_ASSIGN_OR_RETURN(const Scalar value,
                      Within("value", ElementOf(call.Has("value") ? call.Get("value") : 0, dtype)));
  return call.builder().Fill(Term::Literal(value, dtype), shape);
}

absl::StatusOr<Value> ExpandArange(const OpCall& call) {
  const int64_t count = call.Integer("stop");
  const DType dtype = call.Type("dtype");
  if (count == 0) return call.builder().Constant(Tensor(TensorType{dtype, {0}}));
  return CastTo(call.builder().Iota(count), dtype);
}

Attrs AttrsOf(const Tensor& value) {
  return {{"dtype", value.dtype()}, {"shape", value.shape()}, {"values", value}};
}

absl::Status ReadConstantFile(Attrs& attrs, const fs::path& folder) {
  if (!attrs.contains("file")) return absl::OkStatus();
  if (attrs.contains("values")) return Invalid("give 'values' or 'file', not both");
  for (const auto& [name, value] : attrs) {
    if (value.HasParam()) return Invalid("'", name, "' cannot be a parameter when a file is read");
  }
  const std::string name = *attrs.extract("file").mapped().get<std::string>();
  WK_ASSIGN_OR_RETURN(const fs::path path, PathInside(folder, name, "graph file's"));
  WK_ASSIGN_OR_RETURN(Tensor tensor, ReadNpy(path));
  if (attrs.contains("dtype")) {
    tensor = PairsAs(*ParseDType(*attrs.at("dtype").get<std::string>()), tensor);
  }
  Attrs found = AttrsOf(tensor);
  for (const auto& [key, value] : attrs) {
    if (value.ToString() == found.at(key).ToString()) continue;
    return Invalid(key, " is ", value.ToString(), ", but ", name, " holds ",
                   ToString(tensor.type()));
  }
  attrs = std::move(found);
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckTableSize(const Shape& shape) {
  if (Elements(shape) <= int64_t{1} << 26) return absl::OkStatus();
  return PastLimit("a table of shape ", ToString(shape), " is past the limit of 2^26 elements");
}

Value TableOf(ProgramBuilder& builder, const std::vector<double>& values, const TensorType& type) {
  Tensor table(type);
  std::byte* bytes = table.mutable_bytes().data();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const Scalar value = Scalar::Float(values[i]);
    // It starts as zeros, which most of a filter bank is.
    if (value.re != 0)
      StoreScalar(Convert(value, DType::kFloat64, type.dtype), type.dtype, bytes, i);
  }
  return builder.Constant(std::move(table));
}

absl::StatusOr<Value> FloatTable(ProgramBuilder& builder, const std::vector<double>& values,
                                 const TensorType& type) {
  if (!IsFloating(type.dtype))
    return Invalid("dtype must be a floating type, not ", Name(type.dtype));
  return TableOf(builder, values, type);
}

std::vector<OpDef> ConstantOps() {
  const AttrDef dtype = {"dtype", AttrKind::kDType, "The result's type.", "float32"};
  const AttrDef shape = Required({"shape", AttrKind::kIntegers, "The result's shape."});
  const AttrDef value =
      Required({"value", AttrKind::kValues, "A number; a complex one is [re, im]."});
  return {{"set", "A tensor with one value throughout.", {}, {dtype, shape, value}, ExpandSet},
          {"zero", "A tensor of zeros.", {}, {dtype, shape}, ExpandSet},
          {"arange",
           "0, 1, 2, ...",
           {},
           {Required({"stop", AttrKind::kSize, "How many."}),
            {"dtype", AttrKind::kDType, "The result's type.", "int64"}},
           ExpandArange},
          {"copy", "x itself.", {"x"}, {}, [](const OpCall& call) { return call.input(); }},
          {.name = "constant",
           .doc = "Data held in the graph, or in an NPY file beside it.",
           .inputs = {},
           .attrs = {{"dtype", AttrKind::kDType, "Default: the file's, or float32."},
                     {"shape", AttrKind::kIntegers, "Default: the file's, or that of a vector."},
                     {"values", AttrKind::kValues,
                      "The elements in a flat list; a complex one is [re, im]."},
                     {"file", AttrKind::kText, "An NPY file in or under the graph file's folder."}},
           .expand = ExpandConstant,
           .read_files = ReadConstantFile}};
}

Operand Set(Graph& graph, const TensorType& type, const Attr& value, SourceLocation location) {
  return graph.Apply(StandardOp("set"), {},
                     {{"dtype", type.dtype}, {"shape", type.shape}, {"value", value}},
                     std::move(location));
}

Operand Zero(Graph& graph, const TensorType& type, SourceLocation location) {
  return graph.Apply(StandardOp("zero"), {}, {{"dtype", type.dtype}, {"shape", type.shape}},
                     std::move(location));
}

Operand Arange(Graph& graph, int64_t stop, DType dtype, SourceLocation location) {
  return graph.Apply(StandardOp("arange"), {}, {{"stop", stop}, {"dtype", dtype}},
                     std::move(location));
}

Operand Copy(const Arg& x) { return Build("copy", {x}); }

Operand Constant(Graph& graph, const Tensor& value, SourceLocation location) {
  return graph.Apply(StandardOp("constant"), {}, AttrsOf(value), std::move(location));
}

}  // namespace wavekiln

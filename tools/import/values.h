// Tensors and attributes as protobuf holds them. Sizes are checked before memory is taken.

#ifndef WAVEKILN_TOOLS_IMPORT_VALUES_H_
#define WAVEKILN_TOOLS_IMPORT_VALUES_H_

#include <cstring>

#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/import/network.h"

namespace wavekiln::foreign {

// Little-endian.
inline absl::StatusOr<Tensor> FromBytes(const TensorType& type, const std::string& bytes) {
  if (std::ssize(bytes) != type.bytes())
    return Invalid(ToString(type), " takes ", type.bytes(), " bytes, but the file has ",
                   bytes.size());
  Tensor tensor(type);
  std::ranges::transform(bytes, tensor.mutable_bytes().begin(), [&](char byte) {
    return static_cast<std::byte>(type.dtype == DType::kBool ? byte != 0 : byte);
  });
  return tensor;
}

// Complex values take two entries each, and halves are given by their bits. If `repeats`, a short
// list goes on with its last value, and an empty one is zeros.
template <typename List>
absl::StatusOr<Tensor> FromList(const TensorType& type, const List& list, bool repeats = false) {
  const int64_t width = IsComplex(type.dtype) ? 2 : 1;
  const int64_t count = type.elements() * width;
  if (list.size() > count || list.size() % width != 0 || (list.size() < count && !repeats))
    return Invalid(ToString(type), " takes ", count, " numbers, but the file has ", list.size());
  Tensor tensor(type);
  std::byte* bytes = tensor.mutable_bytes().data();
  const DType part_type = IsHalf(type.dtype) ? DType::kUint16 : PartOf(type.dtype);
  for (int64_t i = 0; i < count && !list.empty(); ++i) {
    const auto value =
        list[static_cast<int>(i < list.size() ? i : list.size() - width + i % width)];
    const Scalar part =
        IsFloating(part_type)
            ? Scalar::Float(static_cast<double>(value))
            : Scalar::Int(type.dtype == DType::kBool ? value != 0 : static_cast<int64_t>(value));
    StoreScalar(part, part_type, bytes, i);
  }
  return tensor;
}

// What is merely not supported becomes the node's flaw.
inline absl::Status SetAttr(Network::Node& node, const std::string& name,
                            const absl::StatusOr<Attr>& value) {
  if (absl::IsUnimplemented(value.status())) {
    node.flaw = absl::StrCat(value.status().message());
    return absl::OkStatus();
  }
  if (value.ok()) node.attrs.insert_or_assign(name, *value);
  return value.status();
}

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_VALUES_H_

// A tensor in host memory.
#ifndef WAVEKILN_GRAPH_TENSOR_H_
#define WAVEKILN_GRAPH_TENSOR_H_

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/shape.h"

namespace wavekiln {

// A value type. Copies are cheap: they share their bytes until one of them asks to write. A span
// for writing must therefore not be used after the tensor has been copied.
class Tensor {
 public:
  // An empty float32 vector.
  Tensor() : Tensor(TensorType{DType::kFloat32, {0}}) {}

  // Zeros. The shape must pass CheckShape.
  explicit Tensor(TensorType type);
  // The same, with elements that are not set.
  static Tensor Uninitialized(TensorType type);

  // A vector with a copy of `values`.
  template <typename T>
  explicit Tensor(const std::vector<T>& values)
      : Tensor(TensorType{DTypeOf<T>(), {std::ssize(values)}}) {
    std::copy(values.begin(), values.end(), mutable_values<T>().begin());
  }

  // A copy of `values`, which must fill `shape` exactly.
  template <typename T>
  static absl::StatusOr<Tensor> From(const std::vector<T>& values, Shape shape) {
    return Tensor(values).As({DTypeOf<T>(), std::move(shape)});
  }

  // The same bytes under another type of the same size.
  absl::StatusOr<Tensor> As(TensorType type) const;

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t elements() const { return type_.elements(); }

  std::span<const std::byte> bytes() const { return {bytes_.get(), size_}; }
  std::span<std::byte> mutable_bytes();

  // The elements, or for a complex tensor also their parts, interleaved. The span is empty if T is
  // neither type.
  template <typename T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(bytes().data()), CountOf(DTypeOf<T>())};
  }
  template <typename T>
  std::span<T> mutable_values() {
    return {reinterpret_cast<T*>(mutable_bytes().data()), CountOf(DTypeOf<T>())};
  }

  // Any element, converted. Integers past 2^53 are rounded.
  std::complex<double> ComplexAt(int64_t flat_index) const;

  // Same type and same bits.
  bool operator==(const Tensor& other) const;

  // Internal.
  const std::shared_ptr<std::byte>& storage() const { return bytes_; }

 private:
  Tensor(TensorType type, std::shared_ptr<std::byte> bytes);
  size_t CountOf(DType dtype) const;

  TensorType type_;
  size_t size_;
  std::shared_ptr<std::byte> bytes_;
};

using TensorMap = std::map<std::string, Tensor>;
using TypeMap = std::map<std::string, TensorType>;

TypeMap TypesOf(const TensorMap& tensors);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_TENSOR_H_

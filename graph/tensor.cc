#include "wavekiln/graph/tensor.h"

#include <cstring>
#include <new>

#include "wavekiln/graph/host_memory.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

Tensor::Tensor(TensorType type, std::shared_ptr<std::byte> bytes)
    : type_(std::move(type)), size_(type_.bytes()), bytes_(std::move(bytes)) {
  if (bytes_ == nullptr) throw std::bad_alloc();
}

Tensor::Tensor(TensorType type) : Tensor(type, AllocateHostBytes(type.bytes(), Contents::kZeros)) {}

Tensor Tensor::Uninitialized(TensorType type) {
  return {type, AllocateHostBytes(type.bytes(), Contents::kUnset)};
}

absl::StatusOr<Tensor> Tensor::As(TensorType type) const {
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (type.bytes() != type_.bytes()) {
    return Invalid(ToString(type_), " has ", type_.bytes(), " bytes, but ", ToString(type),
                   " needs ", type.bytes());
  }
  Tensor result = *this;
  result.type_ = std::move(type);
  return result;
}

std::span<std::byte> Tensor::mutable_bytes() {
  if (bytes_.use_count() > 1) {
    Tensor own = Uninitialized(type_);
    std::memcpy(own.bytes_.get(), bytes_.get(), size_);
    bytes_ = std::move(own.bytes_);
  }
  return {bytes_.get(), size_};
}

std::complex<double> Tensor::ComplexAt(int64_t flat_index) const {
  const Scalar value = LoadScalar(dtype(), bytes().data(), flat_index);
  return Convert(value, dtype(), DType::kComplex128).complex();
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ &&
         (bytes_ == other.bytes_ || std::memcmp(bytes_.get(), other.bytes_.get(), size_) == 0);
}

size_t Tensor::CountOf(DType dtype) const {
  return dtype == type_.dtype || dtype == PartOf(type_.dtype) ? size_ / SizeOf(dtype) : 0;
}

TypeMap TypesOf(const TensorMap& tensors) {
  TypeMap types;
  for (const auto& [name, tensor] : tensors) types.emplace(name, tensor.type());
  return types;
}

}  // namespace wavekiln

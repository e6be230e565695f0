#include "wavekiln/graph/tensor.h"

#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

Tensor::Tensor(TensorType type)
    : type_(std::move(type)), bytes_(std::make_shared<std::vector<std::byte>>(type_.bytes())) {}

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
  if (bytes_.use_count() > 1) bytes_ = std::make_shared<std::vector<std::byte>>(*bytes_);
  return *bytes_;
}

std::complex<double> Tensor::ComplexAt(int64_t flat_index) const {
  const Scalar value = LoadScalar(dtype(), bytes().data(), flat_index);
  return Convert(value, dtype(), DType::kComplex128).complex();
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && (bytes_ == other.bytes_ || *bytes_ == *other.bytes_);
}

size_t Tensor::CountOf(DType dtype) const {
  return dtype == type_.dtype || dtype == PartOf(type_.dtype) ? bytes_->size() / SizeOf(dtype) : 0;
}

TypeMap TypesOf(const TensorMap& tensors) {
  TypeMap types;
  for (const auto& [name, tensor] : tensors) types.emplace(name, tensor.type());
  return types;
}

}  // namespace wavekiln

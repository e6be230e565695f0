#include "wavekiln/runtime/api/dlpack.h"

#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/placement.h"

namespace wavekiln {
namespace {

// It has none for a complex integer, which is a vector of two here.
DLDataType DlpackTypeOf(DType dtype) {
  constexpr uint8_t kBoolCode = 6;  // From DLPack 0.8 on.
  const auto of = [&](int code, int lanes = 1) {
    return DLDataType{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * SizeOf(dtype) / lanes),
                      static_cast<uint16_t>(lanes)};
  };
  if (dtype == DType::kBool) return of(kBoolCode);
  if (dtype == DType::kBfloat16) return of(kDLBfloat);
  if (IsFloating(dtype)) return of(IsComplex(dtype) ? kDLComplex : kDLFloat);
  return of(IsSigned(dtype) ? kDLInt : kDLUInt, IsComplex(dtype) ? 2 : 1);
}

}  // namespace

DLTensor DlpackOf(const TensorType& type) {
  return {nullptr,
          {kDLCPU, 0},
          type.rank(),
          DlpackTypeOf(type.dtype),
          const_cast<int64_t*>(type.shape.data()),
          nullptr,
          0};
}

DLManagedTensor* ExportDlpack(TensorType type, void* data, std::shared_ptr<const void> owner) {
  struct Exported {
    TensorType type;
    std::shared_ptr<const void> owner;
    DLManagedTensor managed = {DlpackOf(type), this, [](DLManagedTensor* self) {
                                 delete static_cast<Exported*>(self->manager_ctx);
                               }};
  };
  DLManagedTensor* const managed = &(new Exported{std::move(type), std::move(owner)})->managed;
  managed->dl_tensor.data = data;
  return managed;
}

absl::StatusOr<TensorType> TypeOfDlpack(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank || (tensor.ndim > 0 && tensor.shape == nullptr))
    return Invalid("it must have a shape of 0 to ", kMaxRank, " axes");
  const Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  WK_RETURN_IF_ERROR(CheckShape(shape));
  const auto [code, bits, lanes] = tensor.dtype;
  for (int i = 0; i < kDTypeCount; ++i) {
    const DLDataType own = DlpackTypeOf(static_cast<DType>(i));
    if (own.code == code && own.bits == bits && own.lanes == lanes)
      return TensorType{static_cast<DType>(i), shape};
  }
  return Invalid("no dtype has the code ", code, ", ", bits, " bits and ", lanes, " lanes");
}

absl::StatusOr<DlpackElements> DlpackElements::Of(const DLTensor& tensor) {
  WK_ASSIGN_OR_RETURN(const TensorType type, TypeOfDlpack(tensor));
  if (tensor.device.device_type != kDLCPU && tensor.device.device_type != kDLCUDAHost)
    return Invalid("it must be in the host's memory, but has the device type ",
                   tensor.device.device_type);
  if (type.elements() == 0) return DlpackElements(type, nullptr, DenseStrides(type.shape));
  if (tensor.data == nullptr) return Invalid("it has no data");
  Shape strides = DenseStrides(type.shape);
  for (int axis = 0; tensor.strides != nullptr && axis < type.rank(); ++axis) {
    if (type.shape[axis] > 1) strides[axis] = tensor.strides[axis];
  }
  return DlpackElements(type, static_cast<std::byte*>(tensor.data) + tensor.byte_offset, strides);
}

std::byte* DlpackElements::dense() const {
  const bool is_aligned = reinterpret_cast<uintptr_t>(first_) % SizeOf(PartOf(type_.dtype)) == 0;
  return is_aligned && strides_ == DenseStrides(type_.shape) ? first_ : nullptr;
}

std::pair<intptr_t, intptr_t> DlpackElements::Span() const {
  auto start = reinterpret_cast<intptr_t>(first_);
  intptr_t end = start + SizeOf(type_.dtype);
  for (int axis = 0; axis < type_.rank(); ++axis)
    (strides_[axis] < 0 ? start : end) +=
        (type_.shape[axis] - 1) * strides_[axis] * SizeOf(type_.dtype);
  return {start, end};
}

bool DlpackElements::Overlaps(const DlpackElements& other) const {
  return first_ != nullptr && other.first_ != nullptr && Span().first < other.Span().second &&
         other.Span().first < Span().second;
}

template <typename Visit>
void DlpackElements::ForEachRun(int axis, std::byte* first, const Visit& visit) const {
  const int64_t size = SizeOf(type_.dtype);
  if (first == nullptr) return;
  if (axis == type_.rank()) return visit(first, size);
  if (axis == type_.rank() - 1 && strides_[axis] == 1)
    return visit(first, size * type_.shape[axis]);
  for (int64_t i = 0; i < type_.shape[axis]; ++i)
    ForEachRun(axis + 1, first + i * strides_[axis] * size, visit);
}

Tensor DlpackElements::Copy() const {
  Tensor copy = Tensor::Uninitialized(type_);
  std::byte* next = copy.mutable_bytes().data();
  ForEachRun(0, first_, [&](const std::byte* run, int64_t bytes) {
    std::memcpy(std::exchange(next, next + bytes), run, bytes);
  });
  return copy;
}

void DlpackElements::Assign(const Tensor& source) const {
  const std::byte* next = source.bytes().data();
  ForEachRun(0, first_, [&](std::byte* run, int64_t bytes) {
    std::memcpy(run, std::exchange(next, next + bytes), bytes);
  });
}

}  // namespace wavekiln

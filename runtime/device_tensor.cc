#include "wavekiln/runtime/device_tensor.h"

#include <algorithm>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"

namespace wavekiln {

absl::StatusOr<DeviceTensor> DeviceTensor::Allocate(const Device& device, const TensorType& type) {
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (type.elements() == 0) return DeviceTensor().View(type);
  WK_ASSIGN_OR_RETURN(auto buffer, Within(ToString(type), device.backend().Allocate(type.bytes())));
  return DeviceTensor(std::move(buffer), 0, type.bytes()).View(type);
}

absl::StatusOr<DeviceTensor> DeviceTensor::Borrow(const Device& device, void* elements,
                                                  TensorType type, std::vector<int64_t> strides,
                                                  std::shared_ptr<const void> owner) {
  if (!device.backend().shares_host_memory())
    return Invalid(device.info().name, " cannot work on the host's memory in place; upload it");
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (type.elements() == 0) return DeviceTensor().View(std::move(type), std::move(strides));
  const int alignment = SizeOf(PartOf(type.dtype));
  if (elements == nullptr || reinterpret_cast<uintptr_t>(elements) % alignment != 0) {
    return Invalid("the host memory for ", ToString(type), " is null, or is not aligned to ",
                   alignment, " bytes");
  }
  auto buffer = device.backend().Borrow({std::move(owner), static_cast<std::byte*>(elements)});
  return DeviceTensor(std::move(buffer), 0, kMaxElements).View(std::move(type), std::move(strides));
}

bool DeviceTensor::is_dense() const { return strides_ == DenseStrides(shape()); }

int64_t DeviceTensor::extent_bytes() const {
  return Layout{strides_}.Extent(shape()) * SizeOf(dtype());
}

absl::StatusOr<DeviceTensor> DeviceTensor::Slice(int axis, int64_t start, int64_t count,
                                                 int64_t step) const {
  if (axis < -type_.rank() || axis >= type_.rank())
    return Invalid(ToString(type_), " has no axis ", axis);
  if (axis < 0) axis += type_.rank();
  const int64_t size = shape()[axis];
  if (start < 0 || count < 0 || step < 1 || start > size ||
      count > CeilDiv(size - start, std::min(step, size + 1))) {
    return Invalid(count, " elements from ", start, " in steps of ", step, " are not all on axis ",
                   axis, " of ", ToString(type_));
  }
  TensorType type = type_;
  type.shape[axis] = count;
  std::vector<int64_t> strides = strides_;
  if (count > 1) strides[axis] *= step;
  return View(type, std::move(strides),
              type.elements() == 0 ? 0 : start * strides_[axis] * SizeOf(dtype()));
}

absl::StatusOr<DeviceTensor> DeviceTensor::View(TensorType type, std::vector<int64_t> strides,
                                                int64_t offset) const {
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (strides.empty()) strides = DenseStrides(type.shape);
  if (strides.size() != type.shape.size() ||
      std::ranges::any_of(strides, [](int64_t s) { return s < 0; })) {
    return Invalid(ToString(type), " needs a stride of 0 or more for each axis, not ",
                   ToString(strides));
  }
  DeviceTensor view;
  view.strides_ = Layout::Of(type.shape, std::move(strides)).strides;
  view.type_ = std::move(type);
  if (view.elements() == 0) return view;

  if (offset < 0 || offset > extent_bytes() - view.extent_bytes()) {
    return Invalid(ToString(view.type_), " with the strides ", ToString(view.strides_), " needs ",
                   view.extent_bytes(), " bytes from offset ", offset, ", but the memory has ",
                   extent_bytes());
  }
  view.memory_ = memory_;
  view.offset_ = offset_ + offset;
  if (view.offset_ % SizeOf(view.dtype()) != 0) {
    return Invalid(Name(view.dtype()), " must start at a multiple of ", SizeOf(view.dtype()),
                   " bytes in its buffer, not at ", view.offset_);
  }
  return view;
}

}  // namespace wavekiln

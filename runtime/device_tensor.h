// A tensor in device memory.

#ifndef WAVEKILN_RUNTIME_DEVICE_TENSOR_H_
#define WAVEKILN_RUNTIME_DEVICE_TENSOR_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "wavekiln/graph/tensor.h"
#include "wavekiln/runtime/device.h"

namespace wavekiln {

namespace backend {
class Buffer;
}

// A cheap, immutable handle, like a shared pointer with a type and strides: copies and views share
// the memory. That is freed, and its device may close, when the last of them is gone and no stream
// has work left on it. Any thread may use a handle; streams order the access to its elements.
class DeviceTensor {
 public:
  // An empty float32 vector, which suits any device.
  DeviceTensor() = default;
  // Dense, with elements that are not set. 8 and 16-bit types and complex integers are packed.
  static absl::StatusOr<DeviceTensor> Allocate(const Device& device, const TensorType& type);
  // The host's own memory, in place, on a device that is the CPU. With no strides it is dense. It
  // must be aligned for a part of an element, and outlive the tensor, its views and the work on
  // them; `owner`, if given, is released then.
  static absl::StatusOr<DeviceTensor> Borrow(const Device& device, void* elements, TensorType type,
                                             std::vector<int64_t> strides = {},
                                             std::shared_ptr<const void> owner = {});

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t elements() const { return type_.elements(); }
  // In elements. None is negative.
  const std::vector<int64_t>& strides() const { return strides_; }
  bool is_dense() const;
  // The bytes before the first element in its buffer, and from there to the end of the last.
  int64_t offset() const { return offset_; }
  int64_t extent_bytes() const;

  // `count` elements from `start`, `step` apart, on one axis.
  absl::StatusOr<DeviceTensor> Slice(int axis, int64_t start, int64_t count,
                                     int64_t step = 1) const;
  // Any other tensor within this one's extent, starting `offset` bytes into it. With no strides it
  // is dense. It must start at a multiple of its element's size.
  absl::StatusOr<DeviceTensor> View(TensorType type, std::vector<int64_t> strides = {},
                                    int64_t offset = 0) const;

  // Whether both are the same view of the same memory.
  bool operator==(const DeviceTensor&) const = default;

  // Internal: a stretch of bytes, and the memory, which is null if the tensor is empty.
  DeviceTensor(std::shared_ptr<const backend::Buffer> memory, int64_t offset, int64_t bytes)
      : memory_(std::move(memory)), offset_(offset), type_{DType::kUint8, {bytes}} {}
  const std::shared_ptr<const backend::Buffer>& memory() const { return memory_; }

 private:
  std::shared_ptr<const backend::Buffer> memory_;
  int64_t offset_ = 0;
  TensorType type_ = {DType::kFloat32, {0}};
  std::vector<int64_t> strides_ = {1};
};

using DeviceTensorMap = std::map<std::string, DeviceTensor>;

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_TENSOR_H_

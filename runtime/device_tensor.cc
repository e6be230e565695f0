#include "wavekiln/runtime/device_tensor.h"

#include <algorithm>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/device_memory.h"
#include "wavekiln/runtime/vulkan/commands.h"

namespace wavekiln {
namespace {

absl::Status Poison(vulkan::Context& context, VkBuffer buffer) {
  WK_ASSIGN_OR_RETURN(const auto commands, vulkan::Commands::Create(context));
  return commands->RunOnce([&](VkCommandBuffer to) {
    vulkan::Poison(to, buffer);
    return absl::OkStatus();
  });
}

int64_t LeadBytes(const DeviceTensor& tensor) {
  const int64_t alignment = tensor.memory()->context->adapter().info.limits.binding_alignment;
  return tensor.offset() % alignment;
}

}  // namespace

absl::StatusOr<DeviceTensor> DeviceTensor::Allocate(const Device& device, const TensorType& type) {
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (type.elements() == 0) return DeviceTensor().View(type);
  vulkan::Context& context = *device.context();
  WK_ASSIGN_OR_RETURN(
      auto buffer, Within(ToString(type), vulkan::Buffer::Create(context, type.bytes(),
                                                                 vulkan::Buffer::Memory::kDevice)));
  VkBuffer handle = buffer.get();
  if (context.instance().validates()) WK_RETURN_IF_ERROR(Poison(context, handle));
  return DeviceTensor(std::make_shared<DeviceMemory>(
                          DeviceMemory{device.context(), handle, std::move(buffer)}),
                      0, type.bytes())
      .View(type);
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

Layout LayoutOf(const DeviceTensor& tensor) {
  return {tensor.strides(), LeadBytes(tensor) / SizeOf(tensor.dtype())};
}

vulkan::BufferSpan BindingOf(const DeviceTensor& tensor) {
  const int64_t lead = LeadBytes(tensor);
  return {tensor.memory()->buffer, static_cast<VkDeviceSize>(tensor.offset() - lead),
          static_cast<VkDeviceSize>(lead + tensor.extent_bytes())};
}

absl::Status CheckOn(const vulkan::Context& context, const DeviceTensor& tensor) {
  if (tensor.memory()->context.get() == &context) return absl::OkStatus();
  return Invalid("the tensor ", ToString(tensor.type()), " is on another Device than the stream");
}

}  // namespace wavekiln

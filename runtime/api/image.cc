#include "wavekiln/runtime/api/image.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/reduction.h"

namespace wavekiln::internal {
namespace {

// The most that Vulkan asks of a binding, so that a band of rows lies as the whole image does.
constexpr int64_t kRowAlignment = 256;

}  // namespace

absl::StatusOr<Pitched> Pitched::Allocate(const Device& device, DType dtype, ImageSize size,
                                          int channels) {
  TensorType type{dtype, {size.height, size.width, channels}};
  WK_RETURN_IF_ERROR(
      Within(absl::StrCat("an image of ", size.width, " x ", size.height), CheckShape(type.shape)));
  const int64_t pitch =
      type.elements() == 0 ? 0 : CeilDiv(type.bytes() / size.height, kRowAlignment) * kRowAlignment;
  std::vector<int64_t> strides = {pitch / SizeOf(dtype), channels, 1};
  if (channels == 1) {
    type.shape.pop_back();
    strides.pop_back();
  }
  WK_ASSIGN_OR_RETURN(const DeviceTensor rows,
                      DeviceTensor::Allocate(device, {DType::kUint8, {size.height, pitch}}));
  WK_ASSIGN_OR_RETURN(DeviceTensor pixels, rows.View(std::move(type), std::move(strides)));
  return Pitched{std::move(pixels), pitch};
}

absl::StatusOr<Pitched> Pitched::Region(const Rect& rect) const {
  absl::StatusOr<DeviceTensor> region = tensor.Slice(0, rect.y, rect.height);
  if (region.ok()) region = region->Slice(1, rect.x, rect.width);
  if (!region.ok()) {
    return Invalid("the region of ", rect.width, " x ", rect.height, " at (", rect.x, ", ", rect.y,
                   ") is not inside the image of ", tensor.shape()[1], " x ", tensor.shape()[0]);
  }
  return Pitched{*region, region->elements() == 0 ? 0 : pitch};
}

absl::StatusOr<bool> AreEqual(Stream& stream, const DeviceTensor& a, const DeviceTensor& b) {
  if (a.elements() == 0) return true;
  WK_ASSIGN_OR_RETURN(const DeviceTensor differs,
                      DeviceTensor::Allocate(stream.device(), {DType::kInt32, {}}));
  WK_RETURN_IF_ERROR(
      Compute(stream, {a, b}, {differs}, [](Graph&, const std::vector<Typed>& images) {
        return std::vector{Max(Cast(NotEqual(images[0], images[1]), DType::kInt32))};
      }));
  WK_ASSIGN_OR_RETURN(const Tensor verdict, stream.Download(differs));
  return verdict.values<int32_t>()[0] == 0;
}

}  // namespace wavekiln::internal

#include "wavekiln/runtime/device_tensor.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, DeviceTensor) {
  const DeviceTensor whole = Must(DeviceTensor::Allocate(device, {DType::kFloat32, {2, 2}}));
  EXPECT_TRUE(whole.is_dense() && whole.dtype() == whole.type().dtype && whole.elements() == 4);
  Must(stream.Upload(Must(Tensor::From<float>({1, 2, 3, 4}, whole.shape())), whole));
  const DeviceTensor column = Must(whole.Slice(1, 1, 1, 1));
  EXPECT_TRUE(column.strides()[0] == 2 && column.offset() == 4 && column.extent_bytes() == 12);
  Expect(column, {2, 4});
  Expect(Must(whole.View({DType::kFloat32, {2}}, {1}, 8)), {3, 4});
  EXPECT_FALSE((DeviceTensorMap{{"x", whole}}.at("x") == DeviceTensor()));
}

}  // namespace wavekiln::released

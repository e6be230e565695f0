#include "wavekiln/runtime/api/fft_plan.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, FftPlan) {
  FftPlanBuilder builder;
  builder.precision(FftPrecision::kSingle)
      .dims({2})
      .batch_size(1)
      .forward_scale(2)
      .backward_scale(0.25);
  builder.input_strides({1}).output_strides({1}).input_distance(2).output_distance(2);
  const FftPlan plan = Must(builder.BakeInPlace(device));
  EXPECT_EQ(plan.input_bytes(), 16);
  Must(plan.Enqueue(stream, FftDirection::kForward, FftBuffers{x}));
  Expect(x, {8, 4, -4, -12});
  Must(plan.Enqueue(stream, FftDirection::kBackward, {x}));
  Expect(x, {1, -2, 3, 4});

  const FftPlan real = Must(FftPlanBuilder()
                                .dims({4})
                                .input_layout(FftLayout::kReal)
                                .output_layout(FftLayout::kHermitianPlanar)
                                .BakeOutOfPlace(device));
  const TensorType part = {DType::kFloat32, {real.output_bytes() / 4}};
  const FftBuffers bins = {Must(DeviceTensor::Allocate(device, part)),
                           Must(DeviceTensor::Allocate(device, part))};
  Must(real.Enqueue(stream, FftDirection::kForward, {x}, bins));
  Expect(bins[0], {6, -2, 2});
  Expect(bins[1], {0, 6, 0});
  builder.precision(FftPrecision::kDouble).output_layout(FftLayout::kHermitianInterleaved);
  for (const FftLayout layout : {FftLayout::kComplexInterleaved, FftLayout::kComplexPlanar})
    EXPECT_FALSE(builder.input_layout(layout).BakeOutOfPlace(device).ok());
}

}  // namespace wavekiln::released

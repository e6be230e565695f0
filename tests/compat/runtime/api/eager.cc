#include "wavekiln/runtime/api/eager.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Eager) {
  Must(eager::Mul(stream, x, 3, x, {.factor = 1, .rounding = "even"}));
  Expect(x, {1.5, -3, 4.5, 6});
  const DeviceTensor low = Must(DeviceTensor::Allocate(device, {DType::kFloat32, {}}));
  const DeviceTensor where = Must(DeviceTensor::Allocate(device, {DType::kInt32, {}}));
  Must(eager::MinMax(stream, x, {.min = low, .argmin = {}, .max = {}, .argmax = where}));
  Expect(low, {-3});
  Expect(where, {3});

  // The rest would each cost a shader, so they are called with a target of the wrong shape.
  const DeviceTensor y = Must(DeviceTensor::Allocate(device, {DType::kFloat32, {3, 5}}));
  const eager::Scale scale = {};
  for (const absl::Status& status :
       {eager::Set(stream, x, y),
        eager::Copy(stream, x, y),
        eager::Convert(stream, x, y, scale),
        eager::Add(stream, x, x, y, scale),
        eager::Sub(stream, x, x, y, scale),
        eager::Div(stream, x, x, y, scale),
        eager::Minimum(stream, x, x, y),
        eager::Maximum(stream, x, x, y),
        eager::AddProduct(stream, x, x, y, scale),
        eager::Normalize(stream, x, x, x, y, scale),
        eager::Abs(stream, x, y, scale),
        eager::Square(stream, x, y, scale),
        eager::Sqrt(stream, x, y, scale),
        eager::Cbrt(stream, x, y, scale),
        eager::Exp(stream, x, y, scale),
        eager::Log(stream, x, y, scale),
        eager::TenLog10(stream, x, y, scale),
        eager::Atan(stream, x, y),
        eager::Cauchy(stream, x, x, y),
        eager::CauchyD(stream, x, x, y),
        eager::CauchyDD2(stream, x, x, y, y),
        eager::BitwiseAnd(stream, x, x, y),
        eager::BitwiseOr(stream, x, x, y),
        eager::BitwiseXor(stream, x, x, y),
        eager::BitwiseNot(stream, x, y),
        eager::LeftShift(stream, x, x, y),
        eager::RightShift(stream, x, x, y),
        eager::Threshold(stream, x, x, y, "less"),
        eager::ThresholdValue(stream, x, x, x, y, "less"),
        eager::CumSum(stream, x, y, false),
        eager::Sum(stream, x, y, scale),
        eager::SumLn(stream, x, y),
        eager::Mean(stream, x, y, scale),
        eager::Std(stream, x, y, scale, 0),
        eager::MeanStd(stream, x, y, y, scale, 0),
        eager::MinMaxAbs(stream, x, {.min = y}),
        eager::ErrorMetrics(
            stream, x, x,
            {.average = y, .maximum = y, .average_relative = y, .maximum_relative = y}),
        eager::AverageError(stream, x, x, y),
        eager::MaximumError(stream, x, x, y),
        eager::AverageRelativeError(stream, x, x, y),
        eager::MaximumRelativeError(stream, x, x, y),
        eager::Norm(stream, x, y, "l2", scale),
        eager::NormDiff(stream, x, x, y, "l2", scale),
        eager::DotProd(stream, x, x, y, scale),
        eager::CountInRange(stream, x, x, x, y),
        eager::ZeroCrossings(stream, x, y, "product")})
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  Must(eager::Zero(stream, x));
  Expect(x, {0, 0, 0, 0});
}

}  // namespace wavekiln::released

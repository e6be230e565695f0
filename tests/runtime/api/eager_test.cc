// The ops have their own tests. These check that each call reaches the right one, in the right
// types.

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

class EagerTest : public testing::Test {
 protected:
  template <typename T>
  DeviceTensor Of(const std::vector<T>& values) {
    return Must(s.Upload(Tensor(values)));
  }

  template <typename T>
  DeviceTensor Room(const Shape& shape = {}) {
    return Must(DeviceTensor::Allocate(TestDevice(), {DTypeOf<T>(), shape}));
  }

  template <typename T>
  std::vector<T> Read(const DeviceTensor& tensor) {
    std::vector<T> values(tensor.elements());
    RequireOk(s.Download(tensor, values.data(), 0));
    RequireOk(s.Synchronize());
    return values;
  }

  template <typename T>
  void Expect(const absl::Status& status, const DeviceTensor& target, const std::vector<T>& want,
              const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    const testing::ScopedTrace trace(file, line, "");
    RequireOk(status);
    if constexpr (std::is_same_v<T, float>) {
      EXPECT_THAT(Read<T>(target), Pointwise(FloatNear(1e-5F), want));
    } else {
      EXPECT_EQ(Read<T>(target), want);
    }
  }

  Stream s{TestDevice()};
};

TEST_F(EagerTest, IntegerArithmeticIsScaledAndSaturated) {
  const DeviceTensor a = Of<uint8_t>({255, 7, 0});
  const DeviceTensor b = Of<uint8_t>({255, 2, 9});
  const DeviceTensor y = Room<uint8_t>({3});
  Expect<uint8_t>(eager::Add(s, a, b, y), y, {255, 9, 9});
  Expect<uint8_t>(eager::Add(s, a, b, y, {1, "away"}), y, {255, 5, 5});
  Expect<uint8_t>(eager::Sub(s, a, b, y), y, {0, 5, 0});
  Expect<uint8_t>(eager::Sub(s, 300, a, y), y, {45, 255, 255});
  Expect<uint8_t>(eager::Mul(s, a, 0.5, y), y, {128, 4, 0});
  Expect<uint8_t>(eager::Div(s, a, b, y), y, {1, 4, 0});
  Expect<uint8_t>(eager::AddProduct(s, a, b, y, {8}), y, {254, 0, 0});
  Expect<uint8_t>(eager::Normalize(s, a, 1, 2, y), y, {127, 3, 0});
  Expect<uint8_t>(eager::Square(s, a, y, {8}), y, {254, 0, 0});
  Expect<uint8_t>(eager::Sqrt(s, b, y), y, {16, 1, 3});
  Expect<uint8_t>(eager::TenLog10(s, b, y), y, {24, 3, 10});
  Expect<uint8_t>(eager::Minimum(s, a, b, y), y, {255, 2, 0});
  Expect<uint8_t>(eager::Maximum(s, a, b, y), y, {255, 7, 9});
  Expect<uint8_t>(eager::BitwiseAnd(s, a, b, y), y, {255, 2, 0});
  Expect<uint8_t>(eager::BitwiseOr(s, a, 8, y), y, {255, 15, 8});
  Expect<uint8_t>(eager::BitwiseXor(s, a, b, y), y, {0, 5, 9});
  Expect<uint8_t>(eager::BitwiseNot(s, a, y), y, {0, 248, 255});
  Expect<uint8_t>(eager::LeftShift(s, a, 1, y), y, {254, 14, 0});
  Expect<uint8_t>(eager::RightShift(s, a, 1, y), y, {127, 3, 0});
  Expect<uint8_t>(eager::Threshold(s, a, 5, y), y, {255, 7, 5});
  Expect<uint8_t>(eager::ThresholdValue(s, a, 5, 1, y, "greater"), y, {1, 1, 0});
}

TEST_F(EagerTest, AFloatingTargetGetsFloatingArithmetic) {
  const DeviceTensor x = Of<float>({1, 8});
  const DeviceTensor y = Room<float>({2});
  const DeviceTensor z = Room<float>({2});
  Expect<float>(eager::Mul(s, Of<int16_t>({-32768, 3}), 4, y), y, {-131072, 12});
  Expect<float>(eager::Convert(s, Of<int16_t>({-32768, 16384}), y, {15}), y, {-1, 0.5});
  Expect<float>(eager::Abs(s, y, y), y, {1, 0.5});
  Expect<float>(eager::Cbrt(s, x, y), y, {1, 2});
  Expect<float>(eager::Log(s, x, y), y, {0, std::log(8.0F)});
  Expect<float>(eager::Exp(s, y, y), y, {1, 8});
  Expect<float>(eager::TenLog10(s, x, y), y, {0, 9.0309});
  Expect<float>(eager::Atan(s, x, y), y, {std::atan(1.0F), std::atan(8.0F)});
  Expect<float>(eager::Cauchy(s, x, 1, y), y, {std::log(2.0F) / 2, std::log(65.0F) / 2});
  Expect<float>(eager::CauchyD(s, x, 1, y), y, {0.5, 8.0 / 65});
  Expect<float>(eager::CauchyDD2(s, x, 1, y, z), z, {0, -63.0 / 65 / 65});
}

TEST_F(EagerTest, The64scSet) {
  const Cint64 ends = {INT64_MIN, INT64_MAX};
  const DeviceTensor a = Room<Cint64>({2});
  const DeviceTensor b = Room<Cint64>({2});
  Expect<Cint64>(eager::Set(s, ends, a), a, {ends, ends});
  Expect<Cint64>(eager::Copy(s, a, b), b, {ends, ends});
  RequireOk(eager::Set(s, Cint64{INT64_MIN + 3, INT64_MAX - 4}, Must(b.Slice(0, 1, 1))));
  const DeviceTensor error = Room<double>();
  Expect<double>(eager::AverageError(s, a, b, error), error, {2.5});
  Expect<double>(eager::MaximumError(s, a, b, error), error, {5});
  Expect<Cint64>(eager::Zero(s, Must(b.Slice(0, 1, 1))), b, {ends, {0, 0}});
  Expect<double>(eager::AverageRelativeError(s, a, b, error), error, {0.5});
  Expect<double>(eager::MaximumRelativeError(s, a, b, error), error, {1});

  const DeviceTensor z = Of<Cint16>({{-32768, -32768}, {-32768, -32768}});
  const DeviceTensor dot = Room<Cint64>({1});
  Expect<Cint64>(eager::DotProd(s, z, z, dot), dot, {{0, int64_t{1} << 32}});
  Expect<Cint64>(eager::DotProd(s, Of<int16_t>({-32768, 1}), z, dot), dot,
                 {{32767 * 32768, 32767 * 32768}});
}

TEST_F(EagerTest, ATargetOfOneElementReducesAllAndAnyOtherEachRow) {
  const DeviceTensor x =
      Must(Of<int16_t>({3, -9, 3, 30000, 30000, -1}).View({DType::kInt16, {2, 3}}));
  const DeviceTensor one = Room<int16_t>();
  const DeviceTensor index = Room<int32_t>({1});
  const DeviceTensor rows = Room<int32_t>({2});
  const DeviceTensor reals = Room<float>({2});
  Expect<int16_t>(eager::Sum(s, x, one), one, {32767});
  Expect<int32_t>(eager::Sum(s, x, rows, {1}), rows, {-2, 30000});
  Expect<int16_t>(eager::Mean(s, x, one), one, {9999});
  Expect<int32_t>(eager::MeanStd(s, x, reals, rows, {}, 1), rows, {7, 17321});
  EXPECT_EQ(Read<float>(reals)[0], -1);
  Expect<int32_t>(eager::Std(s, x, rows), rows, {6, 14143});
  Expect<int32_t>(eager::MinMax(s, x, {.min = one, .argmax = index}), index, {3});
  EXPECT_THAT(Read<int16_t>(one), ElementsAre(-9));
  Expect<int32_t>(eager::MinMaxAbs(s, x, {.argmin = index, .max = rows}), rows, {9, 30000});
  EXPECT_THAT(Read<int32_t>(index), ElementsAre(5));
  Expect<float>(eager::Norm(s, x, reals, "l1"), reals, {15, 60001});
  Expect<int32_t>(eager::NormDiff(s, x, Of<int16_t>({0, 0, -32768}), rows, "inf"), rows,
                  {32771, 32767});
  Expect<int32_t>(eager::CountInRange(s, x, -9, 30000, index), index, {3});
  Expect<int32_t>(eager::ZeroCrossings(s, x, rows), rows, {2, 1});
  Expect<int32_t>(eager::CumSum(s, rows, rows), rows, {2, 3});
  Expect<int32_t>(eager::SumLn(s, Of<float>({10, 100}), index), index, {7});
}

TEST_F(EagerTest, ARepeatedCallCompilesAndAllocatesNothing) {
  const DeviceTensor x = Of(std::vector<float>(100000, 1));
  const DeviceTensor other = Room<float>({100000});
  const DeviceTensor sum = Room<float>();
  const auto scale_and_sum = [&](const DeviceTensor& from, const DeviceTensor& to, double gain) {
    RequireOk(eager::Mul(s, from, gain, to));
    RequireOk(eager::Sum(s, to, sum));
  };
  scale_and_sum(x, other, 2);
  const DeviceCounters before = TestDevice().counters();
  scale_and_sum(other, x, 3);
  for (int i = 0; i < 100; ++i) scale_and_sum(x, other, i);
  EXPECT_TRUE(TestDevice().counters() == before);
  EXPECT_THAT(Read<float>(sum), ElementsAre(FloatNear(99 * 6e5, 16)));
}

TEST_F(EagerTest, MistakesNameTheTypes) {
  const DeviceTensor x = Of<float>({1, 2});
  EXPECT_THAT(ErrorOf(eager::Add(s, x, x, Room<float>({3}))),
              AllOf(HasSubstr("float32[2]"), HasSubstr("float32[3]")));
  EXPECT_THAT(ErrorOf(eager::BitwiseNot(s, x, x)),
              AllOf(HasSubstr("bitwise_not"), HasSubstr("float32")));
  EXPECT_THAT(ErrorOf(eager::MinMax(s, x, {})), HasSubstr("no target"));
  EXPECT_THAT(ErrorOf(eager::MeanStd(s, x, Must(x.Slice(0, 0, 1)), Must(x.Slice(0, 0, 1)))),
              HasSubstr("share memory"));
}

}  // namespace
}  // namespace wavekiln

#include <array>
#include <random>

#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

std::vector<FftCase> EveryKind(const std::vector<Shape>& shapes, bool is_double) {
  std::vector<FftCase> cases;
  for (const char* kind : {"fft", "ifft", "rfft", "irfft"}) {
    for (const Shape& lengths : shapes) cases.push_back({kind, lengths, 3, is_double});
  }
  return cases;
}

class FftTest : public testing::TestWithParam<FftCase> {};

TEST_P(FftTest, MatchesFftwOnTheDeviceAndTheHost) {
  const FftCase& c = GetParam();
  ExpectMatchesFftw(c, true);
  const Tensor x = Noise(c.input());
  const Graph graph = GraphOf(c.input(), [&](Operand input) { return c.Apply(input); });
  EXPECT_LT(RelativeError(Must(Evaluate(graph, {{"x", x}})).at("y"), c.Expected(x)),
            c.is_double ? 5e-15 : 1e-7);
}

INSTANTIATE_TEST_SUITE_P(
    Single, FftTest,
    testing::ValuesIn(EveryKind({{1}, {2}, {15}, {143}, {256}, {6, 9}, {4, 5, 6}}, false)), NameOf);
INSTANTIATE_TEST_SUITE_P(Double, FftTest,
                         testing::ValuesIn(EveryKind({{100}, {211}, {3, 7, 10}}, true)), NameOf);

TEST(FftSweepTest, RandomCasesMatchFftw) {
  for (int seed = 0; seed < 4 * TestRounds(); ++seed) {
    std::mt19937 random(seed);
    FftCase c{std::array{"fft", "ifft", "rfft", "irfft"}[seed % 4],
              {},
              1 + static_cast<int64_t>(random() % 4),
              random() % 3 == 0};
    const int rank = std::array{1, 1, 2, 3}[random() % 4];
    int bits = seed < 4 ? 10 : 17;
    for (int axis = 0; axis < rank; ++axis) {
      const int taken = 1 + static_cast<int>(random() % (bits - (rank - 1 - axis)));
      c.lengths.insert(c.lengths.begin(), 1 + static_cast<int64_t>(random() % (1U << taken)));
      bits -= taken;
    }
    ExpectMatchesFftw(c, random() % 2 == 0);
  }
}

TEST(FftShapeTest, EmptyTensorsFollowTensorFlow) {
  const auto rfft = [](const Shape& shape, int64_t length) {
    const TensorType type = {DType::kFloat32, shape};
    const Graph graph = GraphOf(type, [&](Operand x) { return Rfft(x, {.fft_length = {length}}); });
    return RunOnDevice(graph, {{"x", Tensor(type)}}).at("y");
  };
  EXPECT_TRUE(rfft({0, 8}, 8) == Tensor(TensorType{DType::kComplex64, {0, 5}}));
  EXPECT_TRUE(rfft({3, 0}, 0) == Tensor(TensorType{DType::kComplex64, {3, 0}}));
  EXPECT_EQ(RelativeError(rfft({3, 0}, 8), Tensor(TensorType{DType::kComplex64, {3, 5}})), 0);
}

TEST(FftShapeTest, MistakesAreNamed) {
  const auto error = [](DType dtype, const Shape& shape, auto function) {
    return ErrorOf(Infer(GraphOf({dtype, shape}, function)));
  };
  EXPECT_THAT(error(DType::kComplex64, {8}, [](Operand x) { return Rfft(x); }),
              HasSubstr("must be real"));
  EXPECT_THAT(error(DType::kComplex64, {8}, [](Operand x) { return Fft2d(x); }),
              HasSubstr("at least 2 axes"));
  EXPECT_THAT(error(DType::kComplex64, {3, 1}, [](Operand x) { return Irfft(x); }),
              HasSubstr("for one bin"));
  EXPECT_THAT(error(DType::kFloat32, {8}, [](Operand x) { return Rfft(x, {.fft_length = {0}}); }),
              HasSubstr("positive"));
  EXPECT_THAT(
      error(DType::kFloat32, {8}, [](Operand x) { return Rfft(x, {.fft_length = {INT64_MAX}}); }),
      HasSubstr("too large"));
  EXPECT_THAT(error(DType::kFloat32, {4, 4},
                    [](Operand x) {
                      return Fft2d(x, {.axes = {1, -1}});
                    }),
              HasSubstr("twice"));
  EXPECT_THAT(error(DType::kFloat32, {4}, [](Operand x) { return Fft(x, {.norm = "orto"}); }),
              HasSubstr("'ortho'"));
}

}  // namespace
}  // namespace wavekiln

#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;

// Runs a graph that must be one row kernel.
TensorMap RunAsOneRow(const Graph& graph, const TensorMap& inputs) {
  const Plan plan = Must(MakePlan(graph, TestDevice().info().limits, {.inputs = TypesOf(inputs)}));
  EXPECT_THAT(KindsOf(plan), ElementsAre("row fft"));
  return RunOnDevice(graph, inputs);
}

class RowTransformTest : public testing::TestWithParam<FftCase> {};

// The negations give the scheduler something to fuse; the reversal sends bins through the tile.
TEST_P(RowTransformTest, MatchesFftwFromRegistersAndFromTheTile) {
  const FftCase& c = GetParam();
  const Tensor x = Noise(c.input());
  const Graph direct = GraphOf(c.input(), [&](Operand input) { return -c.Apply(-input); });
  EXPECT_LT(RelativeError(RunAsOneRow(direct, {{"x", x}}).at("y"), c.Expected(x)), c.tolerance());

  const auto reverse = [](Operand y) { return Slice(y, {.step = -1}); };
  const Graph tiled = GraphOf(c.input(), [&](Operand input) { return reverse(-c.Apply(-input)); });
  const Tensor want = c.Expected(x);
  EXPECT_LT(RelativeError(RunAsOneRow(tiled, {{"x", x}}).at("y"),
                          Must(Evaluate(GraphOf(want.type(), reverse), {{"x", want}})).at("y")),
            c.tolerance());
}

// One to four stages, every prime, ragged last workgroups, and rows that fill 16 KiB.
INSTANTIATE_TEST_SUITE_P(Lengths, RowTransformTest,
                         testing::ValuesIn(std::vector<FftCase>{{"fft", {2}, 300},
                                                                {"ifft", {7}, 1},
                                                                {"fft", {60}, 37},
                                                                {"fft", {343}},
                                                                {"ifft", {729}},
                                                                {"fft", {1024}, 5},
                                                                {"ifft", {1680}},
                                                                {"fft", {1875}, 5},
                                                                {"fft", {2048}},
                                                                {"rfft", {2}},
                                                                {"rfft", {4}},
                                                                {"rfft", {6}},
                                                                {"rfft", {45}},
                                                                {"rfft", {400}, 35},
                                                                {"rfft", {882}},
                                                                {"rfft", {2048}},
                                                                {"irfft", {4}},
                                                                {"irfft", {21}},
                                                                {"irfft", {30}, 70},
                                                                {"irfft", {960}},
                                                                {"fft", {1000}, 3, true},
                                                                {"rfft", {512}, 9, true},
                                                                {"irfft", {98}, 3, true}}),
                         NameOf);

struct Chain {
  const char* name;
  TensorType input;
  Graph (*build)(const TensorType&);
};
std::ostream& operator<<(std::ostream& out, const Chain& chain) { return out << chain.name; }

template <int64_t kLength, int64_t kHop, int64_t kMels>
Graph MelGraph(const TensorType& type) {
  Graph graph;
  const Operand frames = Frame(graph.Input({"x", {type.dtype}}), {.length = kLength, .hop = kHop}) *
                         Hann(graph, kLength);
  const Operand filters = MelFilters(graph, {.rate = 22050, .fft_length = kLength, .mels = kMels});
  graph.Output("y", Log(Matmul(Abs(Rfft(frames)), Transpose(filters)) + 1));
  return graph;
}

#define WK_CHAIN(name, dtype, shape, ...)                                                         \
  Chain {                                                                                         \
#name, {DType::dtype, shape },                                                                \
            [](const TensorType& t) { return GraphOf(t, [](Operand x) { return __VA_ARGS__; }); } \
  }

const Shape kRows = {5, 7, 120};

std::vector<Chain> Chains() {
  return {
      {"mel_512", {DType::kFloat32, {2, 4000}}, MelGraph<512, 128, 40>},
      {"mel_882", {DType::kFloat32, {5000}}, MelGraph<882, 441, 128>},
      WK_CHAIN(peak, kFloat32, kRows, ArgMax(Abs2(Rfft(x)), -1)),
      WK_CHAIN(two_folds, kComplex64, kRows,
               Max(Abs(Fft(x)), {.axes = {-1}}) / Mean(Abs(Fft(x)), {.axes = {-1}})),
      WK_CHAIN(band_sums, kComplex64, kRows,
               Sum(Reshape(Abs2(Fft(x)), {5, 7, 30, 4}), {.axes = {-1}})),
      WK_CHAIN(shifted, kComplex64, kRows, Log10(Abs2(FftShift(Fft(x), {-1})) + 1)),
      WK_CHAIN(neighbours, kFloat32, kRows, Rfft(x) * Conj(Roll(Rfft(x), 1, -1))),
      WK_CHAIN(middle_axis, kComplex64, kRows, Fft(x, {.axes = {1}, .norm = "ortho"})),
      WK_CHAIN(some_rows, kFloat32, kRows, Slice(Rfft(x), {.axis = 1, .start = 5, .step = -2})),
      WK_CHAIN(padded_bins, kFloat32, kRows,
               Pad(Abs(Rfft(x, {.fft_length = {200}})), {.before = 3})),
      WK_CHAIN(integer_samples, kInt16, kRows, Stft(x, {.nperseg = 32})),
      WK_CHAIN(energy_in_time, kComplex128, kRows,
               Sum(Abs2(Irfft(x, {.fft_length = {96}})), {.axes = {-1}})),
      WK_CHAIN(one_row, kComplex64, Shape{1000}, Max(Abs(Fft(x)))),
  };
}

class RowChainTest : public testing::TestWithParam<Chain> {};

TEST_P(RowChainTest, IsOneStepAndMatchesTheHost) {
  const Graph graph = GetParam().build(GetParam().input);
  const TensorMap inputs = {{"x", Noise(GetParam().input)}};
  EXPECT_LT(
      RelativeError(RunAsOneRow(graph, inputs).at("y"), Must(Evaluate(graph, inputs)).at("y")),
      2e-6);
}

INSTANTIATE_TEST_SUITE_P(Chains, RowChainTest, testing::ValuesIn(Chains()),
                         testing::PrintToStringParamName());

TEST(RowKernelTest, ANanStaysInItsRow) {
  const FftCase c{"rfft", {64}, 4};
  Tensor x = Noise(c.input());
  x.mutable_values<float>()[64 + 3] = NAN;
  const Graph graph =
      GraphOf(c.input(), [](Operand input) { return Sum(Abs2(Rfft(input)), {.axes = {1}}); });
  const Tensor y = RunAsOneRow(graph, {{"x", x}}).at("y");
  for (int row = 0; row < 4; ++row) EXPECT_EQ(std::isnan(y.values<float>()[row]), row == 1);
}

}  // namespace
}  // namespace wavekiln

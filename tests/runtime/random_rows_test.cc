// Seeded sentences of the row kernel's grammar: each fuses, and agrees with the host evaluator.

#include <random>

#include "absl/strings/match.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

constexpr int kSeeds = 36;

class RandomRows {
 public:
  explicit RandomRows(int seed) : random_(seed) {
    using enum DType;
    const DType dtype = OneOf({kInt16, kCint16, kFloat32, kComplex64, kFloat64, kComplex128});
    is_real_ = !IsComplex(dtype);
    length_ = OneOf({6, 16, 42, 64, 100, 240, 512});
    Operand x = Load(dtype, OneOf({1, 5, 19, 70}));
    if (OneOf({true, false})) x = x - Mean(x, {{-1}, true});
    x = x * Hann(graph_, length_);
    graph_.Output("y", Store(Middle(is_real_ ? Rfft(x) : Fft(x), seed % 6)));
  }

  const Graph& graph() const { return graph_; }
  const TensorMap& inputs() const { return inputs_; }

 private:
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  // [2, rows, length], from rows, columns or overlapping frames.
  Operand Load(DType dtype, int64_t rows) {
    const int form = OneOf({0, 1, 2});
    const std::array<Shape, 3> shapes = {
        {{2, rows, length_}, {2, length_, rows}, {2, (rows + 1) * length_ / 2}}};
    inputs_.emplace("x", Noise({dtype, shapes[form]}));
    const Operand x = Cast(graph_.Input({"x"}), Floating(dtype));
    return form == 0 ? x : form == 1 ? SwapAxes(x, 1, 2) : Frame(x, {length_, length_ / 2});
  }

  Operand Middle(Operand bins, int branch) {
    const int64_t count = is_real_ ? length_ / 2 + 1 : length_;
    const Operand filtered = bins * Constant(graph_, Noise({DType::kComplex64, {count}}));
    return std::array{filtered,
                      is_real_ ? Irfft(filtered) : Ifft(filtered),
                      Max(Abs(is_real_ ? Irfft(filtered) : Ifft(Roll(filtered, 1, -1))), {{-1}}),
                      Sum(Abs2(bins), {{-1}}),
                      ArgMax(Abs2(filtered), -1),
                      Mean(Abs2(bins), {{1}})}[branch];
  }

  Operand Store(Operand y) {
    return OneOf({y, y * 2 + 1, SwapAxes(y, -1, -2), Slice(y, {.step = -1})});
  }

  std::mt19937 random_;
  bool is_real_;
  int64_t length_;
  Graph graph_;
  TensorMap inputs_;
};

Plan PlanOf(const RandomRows& rows) {
  return Must(
      MakePlan(rows.graph(), TestDevice().info().limits, {.inputs = TypesOf(rows.inputs())}));
}

class RandomRowsTest : public testing::TestWithParam<int> {};

TEST_P(RandomRowsTest, OneKernelAgreesWithTheHost) {
  const RandomRows rows(GetParam());
  // Only the totals of rows that several workgroups add up need a second step.
  EXPECT_THAT(KindsOf(PlanOf(rows)), testing::AnyOf(testing::ElementsAre("row fft"),
                                                    testing::ElementsAre("row fft", "reduce")));
  const Tensor want = Must(Evaluate(rows.graph(), rows.inputs())).at("y");
  EXPECT_LT(RelativeError(RunOnDevice(rows.graph(), rows.inputs()).at("y"), want),
            PartOf(want.dtype()) == DType::kFloat64 ? 1e-14 : 2e-6);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomRowsTest, testing::Range(0, kSeeds* TestRounds()));

TEST(RandomRowsReachTest, TheSeedsReachEveryBranch) {
  std::string kernels;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Plan::Step step = PlanOf(RandomRows(seed)).steps[0];
    kernels += step.detail + std::get<Plan::Dispatch>(step.work).glsl;
  }
  for (const char* branch :
       {"then inverse complex", "then inverse real", "adding up", "neighbouring",
        "#define MEAN_LANES", "#define LANES 2", "#define DIRECT 0", "#define DIRECT 1",
        "#define STORES_ACROSS 1", "#define PARTIALS", "#define Point dvec2", "{ int16_t b",
        "{ i16vec2 b", "{ int64_t b"}) {
    EXPECT_TRUE(absl::StrContains(kernels, branch)) << branch;
  }
}

}  // namespace
}  // namespace wavekiln

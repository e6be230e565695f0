// Big products against GMP, and how transforms are scheduled and placed.

#include <gmpxx.h>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

mpz_class NumberOf(std::span<const uint32_t> limbs) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), limbs.size(), -1, sizeof(uint32_t), 0, 0, limbs.data());
  return number;
}

Graph ProductGraph() {
  Graph graph;
  const Operand a = graph.Input({"a"});
  graph.Output("y", BigintMul(a, graph.Input({"b"})));
  return graph;
}

// Rows that are random, all ones, sparse, 1, 0, and one past a power of two.
Tensor Operands(int64_t length, int seed) {
  Tensor rows = Noise({DType::kUint32, {6, length}}, seed);
  const auto row = [&](int i) {
    return rows.mutable_values<uint32_t>().subspan(i * length, length);
  };
  std::ranges::fill(row(1), UINT32_MAX);
  for (uint32_t& limb : row(2)) limb = limb % 37 == 0 ? limb : 0;
  for (const int i : {3, 4, 5}) std::ranges::fill(row(i), 0);
  row(3).front() = row(5).front() = row(5).back() = 1;
  return rows;
}

class BigProductTest : public testing::TestWithParam<std::pair<int64_t, int64_t>> {};

// All ones times 2^k + 1 makes a carry that runs nearly the whole length.
TEST_P(BigProductTest, EveryPairOfOperandsMatchesGmp) {
  const auto [m, n] = GetParam();
  const Tensor a = Must(Operands(m, 1).As({DType::kUint32, {6, 1, m}}));
  const Tensor b = Operands(n, 2);
  const Tensor y = RunOnDevice(ProductGraph(), {{"a", a}, {"b", b}}).at("y");
  ASSERT_EQ(y.shape(), (Shape{6, 6, m + n}));
  for (int pair = 0; pair < 36; ++pair) {
    EXPECT_TRUE(NumberOf(y.values<uint32_t>().subspan(pair * (m + n), m + n)) ==
                NumberOf(a.values<uint32_t>().subspan(pair / 6 * m, m)) *
                    NumberOf(b.values<uint32_t>().subspan(pair % 6 * n, n)))
        << "rows " << pair / 6 << " and " << pair % 6;
  }
}

// Transforms of 1, 3 x 2^5 exactly, 2^10 for unequal operands, and 3 x 2^13 in two passes.
INSTANTIATE_TEST_SUITE_P(Lengths, BigProductTest,
                         testing::ValuesIn(std::vector<std::pair<int64_t, int64_t>>{
                             {1, 1}, {49, 48}, {3, 1000}, {11000, 11000}}));

TEST(ProductsTest, ThreePassesUnfusedAndFusedMatchGmp) {
  DeviceLimits limits = TestDevice().info().limits;
  limits.shared_bytes = 512;
  limits.max_threads = 32;
  limits.max_bindings = 4;
  const TensorMap inputs = {{"a", Noise({DType::kUint32, {400}}, 1)},
                            {"b", Noise({DType::kUint32, {300}}, 2)}};
  for (const bool fuse : {true, false}) {
    const Tensor y = RunOnDevice(ProductGraph(), inputs, fuse, limits).at("y");
    EXPECT_TRUE(NumberOf(y.values<uint32_t>()) == NumberOf(inputs.at("a").values<uint32_t>()) *
                                                      NumberOf(inputs.at("b").values<uint32_t>()));
  }
}

TEST(ProductsTest, AProductPastTheExactSizeIsRefused) {
  const auto error = [](int64_t limbs) {
    return ErrorOf(Infer(ProductGraph(), {.inputs = {{"a", {DType::kUint32, {limbs - 5}}},
                                                     {"b", {DType::kUint32, {5}}}}}));
  };
  EXPECT_EQ(error(kMaxProductLimbs), "no error");
  EXPECT_THAT(error(kMaxProductLimbs + 1), AllOf(HasSubstr("100663298"), HasSubstr("100663297")));

  const mpz_class limb = UINT32_MAX;
  const mpz_class primes = mpz_class(kApfloatModuli[0]) * kApfloatModuli[1] * kApfloatModuli[2];
  EXPECT_TRUE(kMaxProductLimbs / 2 * limb * limb < primes);
}

TEST(ProductsTest, ASquareTransformsOnceAtTheShorterLength) {
  const auto square = [](Operand x) { return PolyMul(x, x, kApfloatModuli[0]); };
  const Plan plan = Must(MakePlan(GraphOf({DType::kUint32, {300}}, square), InventedGpu()));
  ASSERT_THAT(KindsOf(plan), ElementsAre("row fft"));
  EXPECT_THAT(plan.steps[0].detail,
              testing::MatchesRegex("modular .768.[^,]*, then inverse modular .768.[^,]*"));
}

TEST(NttTest, ModularMapsFuseWithARowThatFits) {
  constexpr uint64_t kPrime = 998244353;
  const auto chain = [](Operand x) {
    return ModAdd(Ntt(ModMul(x, x, kPrime), {.modulus = kPrime, .negacyclic = true}), 1, kPrime);
  };
  EXPECT_THAT(KindsOf(Must(MakePlan(GraphOf({DType::kUint32, {64, 8192}}, chain), InventedGpu()))),
              ElementsAre("row fft"));
}

TEST(NttTest, ColumnsWorkInPlace) {
  const Tensor x = Noise({DType::kInt32, {3 << 10}});
  Stream stream(TestDevice());
  for (const ColumnOptions& options : {ColumnOptions{}, ColumnOptions{1, true, 100, 700}}) {
    const Graph graph =
        GraphOf(x.type(), [&](Operand in) { return NttFactor3Columns(in, options); });
    const DeviceTensor data = Must(stream.Upload(x));
    Executable job = Must(Compile(graph, TestDevice(), OptionsFor({{"x", data}}, {{"y", data}})));
    RequireOk(job.Enqueue(stream, {{"x", data}}, {{"y", data}}));
    EXPECT_TRUE(Must(stream.Download(data)) == Must(Evaluate(graph, {{"x", x}})).at("y"));
  }
}

}  // namespace
}  // namespace wavekiln

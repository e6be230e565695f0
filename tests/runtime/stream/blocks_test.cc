// Seeded chains, in blocks of random sizes, against the host evaluator's result for the whole.

#include "wavekiln/tests/runtime/stream/chains.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

class RandomChainTest : public testing::TestWithParam<int> {};

TEST_P(RandomChainTest, InBlocks) {
  RandomChain chain(GetParam());
  const int64_t memory = chain.Pick(70000, 130000);
  Blockwise run(chain.graph(), TestDevice(), {.memory = memory});
  ExpectAgrees(Must(run.Run({{"x", chain.samples()}})), chain.graph(), chain.samples());
  EXPECT_LE(run.peak_device_bytes(), memory);
}

TEST_P(RandomChainTest, OfManyLengths) {
  RandomChain chain(GetParam() + 1400);
  Blockwise run(chain.graph(), TestDevice(), {.memory = chain.Pick(0, 1) == 0 ? 200000 : 1 << 24});
  for (int clip = 0; clip < 2; ++clip) {
    const Tensor samples = Stretch(chain.samples(), 0, chain.Pick(8300, 9000));
    ExpectAgrees(Must(run.Run({{"x", samples}}, "x")), chain.graph(), samples);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomChainTest, testing::Range(0, 3 * TestRounds()));

TEST(BlockwiseTest, ClipsOfNearLengthsShareTheirKernels) {
  const Graph graph = Must(LoadBuiltinGraph("logmel"));
  Blockwise run(graph, TestDevice(), {.params = {{"rate", 22050}}});
  std::set<int64_t> pipelines;
  for (const int64_t length : {23001, 24255, 25000, 27777}) {
    const TensorMap inputs = {{"audio", Noise({DType::kFloat32, {length}})}};
    EXPECT_LT(RelativeError(Must(run.Run(inputs, "audio")).at("mel"),
                            Must(Evaluate(graph, inputs, {.params = {{"rate", 22050}}})).at("mel")),
              1e-5);
    pipelines.insert(TestDevice().counters().pipelines);
  }
  EXPECT_EQ(pipelines.size(), 1);
}

TEST(BlockwiseTest, ALongerRecordingTakesNoMoreKernelsOrMemory) {
  Graph graph;
  const Operand taps = Constant(graph, Noise({DType::kFloat32, {40}}));
  graph.Output("y", CumSum(ResamplePoly(Convolve(graph.Input({"x"}), taps), 2, 3), {-1}));
  const auto pipelines_for = [&](int64_t length) {
    const Device device = OpenTestDevice();
    Blockwise run(graph, device, {.memory = 1 << 18});
    Must(run.Run({{"x", Noise({DType::kFloat32, {length}})}}));
    EXPECT_LE(run.peak_device_bytes(), 1 << 18);
    return device.counters().pipelines;
  };
  EXPECT_LE(pipelines_for(1000000), pipelines_for(100000) + 3);
}

// With blocks that overlap, and with blocks that do not.
TEST(BlockwiseTest, ACascadeHandsOnItsStates) {
  const Tensor x = Noise({DType::kComplex64, {2, 9000}});
  const Tensor sos =
      Must(Tensor::From<float>({1, 2, 1, 1, -1.9, 0.95, 1, -1, 0, 2, -1, 0}, {2, 6}));
  for (const int64_t order : {1, 0}) {
    Graph graph;
    const Operand y = Sosfilt(Constant(graph, sos), graph.Input({"x"}));
    graph.Output("y", order > 0 ? Diff(y) : y);
    Blockwise run(graph, TestDevice(), {.memory = 100000});
    ExpectAgrees(Must(run.Run({{"x", x}})), graph, x);
  }
}

TEST(BlockwiseTest, ALoopHandsOnItsStatesAndGivesItsLast) {
  const Tensor x = Noise({DType::kComplex64, {2, 9000}});
  for (const char* result : {"error", "weights"}) {
    const Graph graph =
        GraphOf(x.type(), [&](Operand in) { return Diff(Nlms(in, Agc(in), 3, 0.05, result)); });
    Blockwise run(graph, TestDevice(), {.memory = 100000});
    ExpectAgrees(Must(run.Run({{"x", x}})), graph, x);
    EXPECT_LE(run.peak_device_bytes(), 100000);
  }
}

TEST(BlockwiseTest, SplitsBatchesAndBothAxesOfAProduct) {
  const Tensor x = Noise({DType::kFloat32, {300, 200}});
  for (const Graph& graph :
       {GraphOf(x.type(), [](Operand in) { return Max(Abs(Rfft(in)), {{1}}); }),
        GraphOf(x.type(), [](Operand in) { return CumSum(in, {0}) - Mean(in, {{0}}); }),
        GraphOf(x.type(), [](Operand in) { return Flip(Transpose(in)); })}) {
    ExpectAgrees(Must(Blockwise(graph, TestDevice(), {.memory = 60000}).Run({{"x", x}})), graph, x);
  }
}

TEST(BlockwiseTest, WhatNeedsAWholeAxisIsDoneInPasses) {
  const Tensor x = Noise({DType::kComplex64, {1 << 16}});
  for (const auto op :
       {+[](Operand in) { return Fft(in); }, +[](Operand in) { return Roll(in, 5); }}) {
    const Graph graph = GraphOf(x.type(), [&](Operand in) { return Abs(op(-in)); });
    double done = 0;
    const auto progress = [&](double share) {
      EXPECT_GE(share, std::exchange(done, share));
      return absl::OkStatus();
    };
    Blockwise run(graph, TestDevice(), {.memory = 1 << 19, .progress = progress});
    ExpectAgrees(Must(run.Run({{"x", x}})), graph, x);
    EXPECT_LE(run.peak_device_bytes(), 1 << 19);
    EXPECT_EQ(done, 1);
  }
}

// Each needs two parts of a value that are far apart, or all of a scan for a little of it.
TEST(BlockwiseTest, WhatWouldMakeAPatchTooLargeWaitsOnTheDisk) {
  const Tensor x = Noise({DType::kFloat32, {30000}});
  for (const auto op : {+[](Operand in) {
                          return Concat({in, in});
                        },
                        +[](Operand in) {
                          return Diff(Concat({-in, in, -in}));
                        },
                        +[](Operand in) { return in * Flip(in); },
                        +[](Operand in) { return Slice(CumSum(Abs(in)), {.start = -10}); },
                        +[](Operand in) { return Flip(CumSum(Flip(Abs(in)))); },
                        +[](Operand in) { return Decimate(in, 4); }}) {
    const Graph graph = GraphOf(x.type(), op);
    Blockwise run(graph, TestDevice(), {.memory = 1 << 16});
    ExpectAgrees(Must(run.Run({{"x", x}})), graph, x);
    EXPECT_LE(run.peak_device_bytes(), 1 << 16);
  }
}

// The first has a seam that weighs no more than other patches. The second is one patch, whose scans
// must start at 0.
TEST(BlockwiseOnCpuTest, PatchesThatAreNotTheUsualOneKeepToTheCap) {
  const Tensor x = Noise({DType::kFloat32, {37000}});
  for (const auto op :
       {+[](Operand in) {
          const Operand twice = Concat({in, in});
          return Concat({CumSum(Abs(Concat({twice, twice}))), twice});
        },
        +[](Operand in) { return Slice(Decimate(CumSum(Abs(in)), 3), {.start = -3000}); }}) {
    const Graph graph = GraphOf(x.type(), op);
    for (int64_t memory = 120 << 10; memory < 520 << 10; memory += 20 << 10) {
      Blockwise run(graph, Must(Device::Open({.selector = "cpu"})), {.memory = memory});
      const absl::StatusOr<TensorMap> results = run.Run({{"x", x}});
      if (results.ok()) {
        EXPECT_LE(run.peak_device_bytes(), memory);
      } else {
        EXPECT_THAT(ErrorOf(results), HasSubstr("the job needs about")) << memory;
      }
    }
  }
}

TEST(BlockwiseTest, AnErrorOfASinkOrOfTheDataStopsTheRun) {
  const TensorMap inputs = {{"x", Noise({DType::kInt32, {99999}})}};
  Graph graph;
  const Operand x = graph.Input({"x"});
  graph.Output("picked", Gather(Constant(graph, Noise({DType::kFloat32, {9}})), x));
  graph.Output("y", -x);
  Blockwise run(graph, TestDevice(), {.memory = 1 << 16});
  EXPECT_THAT(ErrorOf(run.Run(inputs)), HasSubstr("out of range"));
  int calls = 0;
  const RegionWriter fails = [&](const Region&, const Tensor&) {
    return ++calls < 3 ? absl::OkStatus() : absl::DataLossError("full");
  };
  EXPECT_EQ(ErrorOf(run.Run({{"x", TensorSource::Of(inputs.at("x"))}}, {{"y", {fails}}})), "full");
  EXPECT_EQ(calls, 3);
}

TEST(BlockwiseTest, ALengthThatCannotShareKernelsIsReportedOnce) {
  Graph graph;
  const Operand x = graph.Input({"x"});
  graph.Output("y", Welch(x, {.nperseg = 64}).Named("spectrum"));
  std::vector<std::string> notices;
  Blockwise run(graph, TestDevice(),
                {.on_notice = [&](const std::string& notice) { notices.push_back(notice); }});
  // The last two are shorter than a segment.
  for (const int64_t length : {300, 30, 30}) {
    const Tensor samples = Noise({DType::kFloat32, {length}});
    ExpectAgrees(Must(run.Run({{"x", samples}}, "x")), graph, samples);
    const bool compiles = TestDevice().info().kind != DeviceKind::kCpu;
    EXPECT_EQ(notices.size(), compiles && length < 64 ? 1 : 0);
  }
  EXPECT_THAT(notices, testing::Each(HasSubstr("each new length is compiled")));
}

}  // namespace
}  // namespace wavekiln

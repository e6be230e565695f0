// Live runs, against the host evaluator's result for the whole.

#include <atomic>
#include <thread>

#include "wavekiln/tests/runtime/stream/chains.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

// Gathers the outputs of a run, and checks that its pushes compile and allocate nothing.
class Listener {
 public:
  Listener(const Graph& graph, const LiveOptions& options)
      : graph_(graph), run_(Must(LiveRun::Create(graph, TestDevice(), options))) {}

  LiveRun& run() { return run_; }
  int64_t Taken(const std::string& output) {
    int64_t elements = 0;
    for (const Tensor& piece : pieces_[output]) elements += piece.elements();
    return elements;
  }

  void Push(const Tensor& samples, const std::string& input = "x") {
    RequireOk(run_.PushTo(input, samples));
    Take();
  }

  // `whole` has the types that all the pushes add up to.
  TensorMap Finish(const Bindings& whole) {
    EXPECT_EQ(TestDevice().counters().pipelines, created_.pipelines);
    EXPECT_EQ(TestDevice().counters().allocations, created_.allocations);
    RequireOk(run_.Finish());
    Take();
    TensorMap results;
    for (const auto& [name, type] : Must(Infer(graph_, whole)).outputs)
      results.emplace(name, Joined(pieces_[name], type));
    return results;
  }

 private:
  void Take() {
    for (const GraphData::Output& output : graph_.data().outputs) {
      if (const std::optional<Tensor> piece = Must(run_.Take(output.name)))
        pieces_[output.name].push_back(*piece);
    }
  }

  const Graph& graph_;
  LiveRun run_;
  const DeviceCounters created_ = TestDevice().counters();
  std::map<std::string, std::vector<Tensor>> pieces_;
};

Operand Taps(Graph& graph, int64_t count) {
  return Constant(graph, Noise({DType::kFloat32, {count}}));
}
Tensor Single(float value) { return Must(Tensor::From<float>({value}, {})); }

// It pushes that many at a time, and once the run is under way, holds it to the latency that it
// states.
void ExpectKeepsUp(const Graph& graph, const Tensor& samples, int64_t block, int64_t most_latency) {
  Listener listener(graph, {"x", Stretch(samples, 0, block).type()});
  const int64_t latency = listener.run().Latencies().at("y");
  EXPECT_LE(latency, most_latency);
  const Bindings whole = {.inputs = {{"x", samples.type()}}};
  const double ratio = static_cast<double>(Must(Infer(graph, whole)).outputs.at("y").elements()) /
                       static_cast<double>(samples.elements());
  for (int64_t start = 0; start + block <= samples.elements(); start += block) {
    listener.Push(Stretch(samples, start, block));
    const int64_t due = 2 * start < samples.elements() ? 0 : start + block - latency;
    EXPECT_GE(listener.Taken("y") + 1, static_cast<double>(due) * ratio);
  }
  ExpectAgrees(listener.Finish(whole), graph, samples);
}

class RandomLiveTest : public testing::TestWithParam<int> {};

TEST_P(RandomLiveTest, PushesOfAnySize) {
  RandomChain chain(GetParam() + 700);
  const Tensor& samples = chain.samples();
  Listener listener(chain.graph(), {"x", Stretch(samples, 0, chain.Pick(300, 2000)).type()});
  for (int64_t start = 0, count = 0; start < samples.shape().back(); start += count)
    listener.Push(Stretch(samples, start, count = chain.Pick(0, 3000)));
  ExpectAgrees(listener.Finish({.inputs = {{"x", samples.type()}}}), chain.graph(), samples);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLiveTest, testing::Range(0, 3 * TestRounds()));

TEST(LiveTest, WindowsAndDirectFormsKeepUp) {
  Graph graph;
  const Operand a = Constant(graph, Tensor(std::vector<float>{1, 0.2, 0.1, 0.05}));
  const Operand smooth = MovingMean(Medfilt(Lfilter(a, a * a, graph.Input({"x"})), {5}), 70);
  graph.Output("y", SavgolFilter(Medfilt(smooth, {67}), 5, 2, {.mode = "mirror"}));
  ExpectKeepsUp(graph, Noise({DType::kFloat32, {4000}}), 400, 700);
}

TEST(LiveTest, TwoFiltersKeepUp) {
  Graph graph;
  const Operand power = Abs2(Convolve(graph.Input({"x"}), Taps(graph, 65), {"same"}));
  graph.Output("y", Convolve(power, Taps(graph, 101), {"same"}));
  ExpectKeepsUp(graph, Noise({DType::kComplex64, {24000}}), 4800, 5000);
}

TEST(LiveTest, ALongFilterDoesNotWaitForItsUsualBlock) {
  Graph graph;
  graph.Output("y", Convolve(graph.Input({"x"}), Taps(graph, 301), {"same"}));
  ExpectKeepsUp(graph, Noise({DType::kFloat32, {3200}}), 320, 700);
}

// No block is a whole number of the last op's periods, so all before it sway.
TEST(LiveTest, StatesAreHandedOnAtPlacesThatVary) {
  Graph graph;
  const Operand sos = Constant(
      graph, Must(Tensor::From<float>({1, 2, 1, 1, -1.2, 0.5, 1, -1, 0, 2, -1, 0}, {2, 6})));
  const Operand x = Agc(Sosfilt(sos, CumSum(graph.Input({"x"}), {-1}) * 0.01), {.rate = 0.01});
  graph.Output(
      "y", graph.Apply(**StandardOps().Find("resample_poly"), {x}, {{"up", 1}, {"down", 1.70001}}));
  ExpectKeepsUp(graph, Noise({DType::kFloat32, {6000}}), 500, 600);
}

TEST(LiveTest, FmKeepsUpWithItsSamples) {
  const Graph graph = Must(LoadBuiltinGraph("fm"));
  const Tensor block = Noise({DType::kComplex64, {12000}});
  LiveRun run = Must(LiveRun::Create(
      graph, TestDevice(), {.input = "iq", .block = block.type(), .run = {{{"rate", 480000}}}}));
  EXPECT_TRUE(run.IsLive("audio"));
  for (int64_t pushed = 1, taken = 0; pushed < 6; ++pushed) {
    RequireOk(run.Push(block));
    taken += Must(run.Take("audio")).value_or(Tensor()).elements();
    EXPECT_GE(taken, 1200 * (pushed - 1));
  }
  EXPECT_THAT(ErrorOf(run.Push(Noise({DType::kFloat32, {5}}))), HasSubstr("float32[5]"));
}

TEST(LiveTest, InputsAtRelatedRates) {
  Graph graph;
  graph.Output("y", ResamplePoly(graph.Input({"x"}), 2, 3) * graph.Input({"slow"}));
  const TensorMap inputs = {{"x", Noise({DType::kFloat32, {6000}})},
                            {"slow", Noise({DType::kFloat32, {4000}}, 2)}};
  Listener listener(graph, {.input = "x",
                            .block = {DType::kFloat32, {300}},
                            .more_blocks = {{"slow", {DType::kFloat32, {200}}}}});
  for (int64_t i = 0; i < 20; ++i) {
    listener.Push(Stretch(inputs.at("x"), 300 * i, 300));
    if (i % 5 == 4) listener.Push(Stretch(inputs.at("slow"), 200 * (i - 4), 1000), "slow");
    EXPECT_GE(listener.Taken("y"), 1000 * ((i + 1) / 5) - 200);
  }
  EXPECT_THAT(ErrorOf(listener.run().PushTo("slo", inputs.at("x"))), HasSubstr("'slow'"));
  EXPECT_LT(RelativeError(listener.Finish({.inputs = TypesOf(inputs)}).at("y"),
                          Must(Evaluate(graph, inputs)).at("y")),
            1e-5);
}

TEST(LiveTest, AnInputThatIsGivenWholeMovesAlongIfItMust) {
  Graph graph;
  graph.Output("y", graph.Input({"x"}) - graph.Input({"known"}));
  const TensorMap inputs = {{"x", Noise({DType::kFloat32, {900}})},
                            {"known", Noise({DType::kFloat32, {900}}, 2)}};
  Listener listener(
      graph, {"x", {DType::kFloat32, {300}}, {{"known", TensorSource::Of(inputs.at("known"))}}});
  for (int64_t start = 0; start < 900; start += 300) {
    listener.Push(Stretch(inputs.at("x"), start, 300));
    EXPECT_EQ(listener.Taken("y"), start + 300);
  }
  EXPECT_EQ(listener.Finish({.inputs = TypesOf(inputs)}), Must(Evaluate(graph, inputs)));
}

// The filter has each block compute again some of what the last one did.
TEST(LiveTest, AGainAndATuningCountFromTheNextSample) {
  Graph graph;
  const Operand tuned = graph.Apply(**StandardOps().Find("frequency_shift"), {graph.Input({"x"})},
                                    {{"frequency", graph.Parameter("shift")}});
  graph.Output("y", Convolve(tuned * graph.Input({"gain"}), Taps(graph, 41), {"same"}));
  const Tensor x = Noise({DType::kComplex64, {4000}});
  Listener listener(graph, {.input = "x",
                            .block = {x.dtype(), {256}},
                            .controls = {{"gain", Single(1)}, {"shift", Single(0)}}});
  std::vector<float> gains;
  std::vector<double> shifts;
  for (int push = 0; push < 10; ++push) {
    gains.insert(gains.end(), 400, static_cast<float>(1 + push % 3));
    shifts.insert(shifts.end(), 400, 0.0625 * push - 0.25);
    RequireOk(listener.run().Set("gain", Single(gains.back())));
    RequireOk(listener.run().Set("shift", Single(static_cast<float>(shifts.back()))));
    listener.Push(Stretch(x, int64_t{400} * push, 400));
  }
  EXPECT_THAT(ErrorOf(listener.run().Set("gain", x)), HasSubstr("must stay float32[]"));
  EXPECT_THAT(ErrorOf(listener.run().Set("gian", x)), HasSubstr("'gain'"));

  Graph whole;
  whole.Output("y", Convolve(Mix(whole.Input({"x"}), Constant(whole, Tensor(shifts))) *
                                 Constant(whole, Tensor(gains)),
                             Taps(whole, 41), {"same"}));
  ExpectAgrees(listener.Finish({.inputs = {{"x", x.type()}, {"gain", Single(0).type()}},
                                .params = {{"shift", 0}}}),
               whole, x);
}

// Each block is filtered by one set or the other.
TEST(LiveTest, TapsChangeFromAnotherThread) {
  Graph graph;
  graph.Output("y", Convolve(graph.Input({"x"}), graph.Input({"taps"}), {"same"}));
  const std::array sets = {Noise({DType::kFloat32, {9}}, 1), Noise({DType::kFloat32, {9}}, 2)};
  const Tensor x = Noise({DType::kFloat32, {6000}});
  Listener listener(graph,
                    {.input = "x", .block = {x.dtype(), {100}}, .controls = {{"taps", sets[0]}}});
  std::atomic<int> changes = 0;
  std::jthread knob([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++changes)
      RequireOk(listener.run().Set("taps", sets[changes / 3 % 2]));
  });
  for (int64_t start = 0; start < 6000; start += 100) {
    for (const int seen = changes; changes == seen;) std::this_thread::yield();
    listener.Push(Stretch(x, start, 100));
  }
  const Tensor got =
      listener.Finish({.inputs = {{"x", x.type()}, {"taps", sets[0].type()}}}).at("y");
  std::array<int, 2> blocks = {};
  for (const int i : {0, 1}) {
    const Tensor want = Must(Evaluate(graph, {{"x", x}, {"taps", sets[i]}})).at("y");
    for (int64_t start = 0; start < 6000; start += 100)
      blocks[i] +=
          RelativeError(Stretch(got, start, 100), Stretch(want, start, 100)) < 1e-5 ? 1 : 0;
  }
  EXPECT_EQ(blocks[0] + blocks[1], 60);
  EXPECT_GT(std::min(blocks[0], blocks[1]), 0);
}

TEST(LiveTest, AParameterThatShapesTheGraphIsNoControl) {
  EXPECT_THAT(ErrorOf(LiveRun::Create(Must(LoadBuiltinGraph("psd")), TestDevice(),
                                      {.input = "signal",
                                       .block = {DType::kFloat32, {100}},
                                       .controls = {{"size", Single(64)}}})),
              HasSubstr("'size' before the run"));
}

}  // namespace
}  // namespace wavekiln

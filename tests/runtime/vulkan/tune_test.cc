// No test here judges a time: whichever option wins must be kept, and be right.

#include "wavekiln/runtime/backends.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

Graph Spectra() {
  Graph graph;
  graph.Output("y", Abs2(Fft(graph.Input({"x"}))));
  return graph;
}

TypeMap Batch(int64_t rows) { return {{"x", {DType::kComplex64, {rows, 48}}}}; }

TEST(VulkanTuneTest, TheWinnersAreKeptInTheCacheForAnyBatch) {
  const ScratchFolder cache;
  const Graph graph = Spectra();
  const std::vector<Trial> trials =
      Must(Tune(graph, OpenTestDevice(cache.path()), {}, {.inputs = Batch(900)}));
  ASSERT_GE(trials.size(), 2);
  EXPECT_THAT(trials[1].option, HasSubstr("VkFFT"));
  for (const Trial& trial : trials) {
    EXPECT_EQ(ErrorOf(trial.refusal), "no error");
    EXPECT_GT(trial.seconds, 0);
  }
  const Trial& last = *std::ranges::find(trials.rbegin(), trials.rend(), true, &Trial::is_best);
  const Plan::Step step =
      Must(PlanFor(graph, OpenTestDevice(cache.path()), {.inputs = Batch(1000)})).steps[0];
  EXPECT_THAT(step.kind == "vkfft" ? "VkFFT" : step.detail, HasSubstr(last.option));
}

TEST(VulkanTuneTest, EveryOptionIsFollowedByCompileAndInBlocks) {
  const Device device = OpenTestDevice();
  const Graph graph = Spectra();
  const TensorMap inputs = {{"x", Noise(Batch(900).at("x"))}};
  Choices choices(RecallOf(device.backend()));
  Must(PlanProgram(Must(ProgramOf(graph, {.inputs = Batch(900)})), device.info().limits, true, {},
                   choices));
  ASSERT_EQ(choices.asked().size(), 2);
  ASSERT_GE(choices.asked().rbegin()->second.options.size(), 6);
  const auto& [engine, engines] = *choices.asked().begin();
  const auto& [geometry, geometries] = *choices.asked().rbegin();
  for (const std::string& option : std::span(geometries.options).first(6)) {
    device.backend().Remember(geometry, option);
    // The model ranks them in another order for this batch.
    EXPECT_THAT(Must(PlanFor(graph, device, {.inputs = Batch(1025)})).steps[0].detail,
                HasSubstr(option));
    Executable job = Must(Compile(graph, device, {.inputs = Batch(900)}));
    EXPECT_THAT(job.plan().steps[0].detail, HasSubstr(option));
    EXPECT_LT(RelativeError(Must(job.Run(inputs)).at("y"), Must(Evaluate(graph, inputs)).at("y")),
              1e-6);
  }
  device.backend().Remember(engine, engines.options.back());
  const std::vector<PassPlan> passes =
      Must(Blockwise(graph, device, {.memory = 1 << 20}).Plans(Batch(5000)));
  EXPECT_THAT(KindsOf(passes[0].plan), testing::ElementsAre("vkfft", "map"));
  // What an older release kept may no longer be an option.
  device.backend().Remember(engine, "an abacus");
  EXPECT_THAT(KindsOf(Must(PlanFor(graph, device, {.inputs = Batch(900)}))),
              testing::ElementsAre("row fft"));
}

TEST(VulkanTuneTest, CompileTunesAGraphThatRefusesNoise) {
  const Device device = OpenTestDevice();
  Graph graph;
  const Operand x = graph.Input("x", DType::kComplex64, {40, 16});
  graph.Output("y", Abs(Fft(Gather(x, graph.Input("rows", DType::kInt32, {70}), 0))));
  Must(Compile(graph, device));
  const int64_t untuned = device.counters().pipelines;
  Must(Compile(graph, device, {.tune = true}));
  EXPECT_GT(device.counters().pipelines, untuned);
}

}  // namespace
}  // namespace wavekiln

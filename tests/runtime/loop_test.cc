// Loops that are built in C++: their plans, their files, and where their memory may lie.

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

// level = level * decay + x, and how far each sample is above the level before it.
OpDef Leak() {
  Graph step;
  const Operand level = step.Input({"level"});
  const Operand x = step.Input({"x"});
  step.Output("level", level * step.Input({"decay"}) + x);
  step.Output("excess", x - level);
  return Loop("leak", std::move(step), {"decay"});
}

Graph LeakOf(const TensorType& type) {
  Graph graph;
  const OpDef& leak = graph.Keep(Leak());
  const std::vector<Arg> inputs = {
      0, graph.Input("x", type.dtype, {type.shape.begin(), type.shape.end()}), 0.5};
  graph.Output("excess", graph.Apply(leak, inputs));
  graph.Output("last", graph.Apply(leak, inputs, {{"result", "level"}, {"last", true}}));
  return graph;
}

// On lavapipe, the longer takes several rounds.
TEST(LoopTest, ItsResultsComeFromOneKernel) {
  for (const Shape& shape : {Shape{70000}, Shape{37, 5}}) {
    const Tensor x = Noise({DType::kFloat32, shape});
    const Graph graph = Must(ParseGraph(Must(GraphToJson(LeakOf(x.type()))), StandardOps()));
    EXPECT_EQ(
        std::ranges::count(KindsOf(Must(MakePlan(graph, TestDevice().info().limits))), "loop"), 1);
    const TensorMap got = RunOnDevice(graph, {{"x", x}});
    std::vector<float> excess;
    std::vector<float> last;
    for (const float sample : x.values<float>()) {
      if (excess.size() % shape.back() == 0) last.push_back(0);
      excess.push_back(sample - last.back());
      last.back() = last.back() / 2 + sample;
    }
    EXPECT_THAT(got.at("excess").values<float>(), testing::ElementsAreArray(excess));
    EXPECT_THAT(got.at("last").values<float>(), testing::ElementsAreArray(last));
  }
}

TEST(LoopTest, ItsPlanDoesNotGrowWithItsLength) {
  const auto code_for = [](int64_t length) {
    const Plan plan = Must(MakePlan(LeakOf({DType::kFloat32, {length}}), InventedGpu()));
    EXPECT_LT(plan.device_bytes(), 8 * length + 4096);
    return std::ssize(std::get<Plan::Dispatch>(plan.steps.back().work).glsl);
  };
  EXPECT_NEAR(code_for(20'000'000), code_for(2'000'000), 10);
}

TEST(LoopTest, ItsResultMayBeStridedAndOverwriteItsInput) {
  const Tensor x = Noise({DType::kFloat32, {3, 40}});
  Stream stream(TestDevice());
  const DeviceTensor part = Must(Must(stream.Upload(x)).Slice(1, 0, 20, 2));
  const Graph graph =
      GraphOf(part.type(), [](Operand in) { return Agc(in, {.rate = 0.1, .result = "gain"}); });
  const Tensor want = Must(Evaluate(graph, {{"x", Must(stream.Download(part))}})).at("y");
  Executable executable =
      Must(Compile(graph, TestDevice(), OptionsFor({{"x", part}}, {{"y", part}})));
  RequireOk(executable.Enqueue(stream, {{"x", part}}, {{"y", part}}));
  EXPECT_LT(RelativeError(Must(stream.Download(part)), want), 1e-6);
}

TEST(LoopTest, AUsersOwnOpKeepsANameThatTheLibraryTookLater) {
  const auto own = [](const char* name) {
    return CustomOp(name, "Mine.", {"x"}, {},
                    [](const CustomCall& call) { return call.inputs[0]; });
  };
  const OpTable ops = Must(StandardOps().With({own("agc")}));
  EXPECT_EQ(Must(ops.Find("agc"))->doc, "Mine.");
  EXPECT_THAT(ErrorOf(ops.With({own("agc")})), HasSubstr("already"));
  EXPECT_THAT(ErrorOf(ops.With({own("fft")})), HasSubstr("already"));
}

TEST(LoopTest, MistakesAreNamed) {
  const auto error_of = [](Attrs attrs, DType first) {
    Graph graph;
    const Operand x = graph.Input("x", DType::kComplex64, {4, 9});
    graph.Output("y", graph.Apply(graph.Keep(Leak()), {graph.Input("first", first, {}), x, 0.5},
                                  std::move(attrs)));
    return ErrorOf(Infer(graph, {}));
  };
  EXPECT_THAT(error_of({}, DType::kFloat32),
              HasSubstr("state 'level' is float32[], but the step makes it complex64[]"));
  EXPECT_THAT(error_of({{"result", "exces"}}, DType::kComplex64), HasSubstr("'excess'"));
  EXPECT_THAT(error_of({{"length", 4}}, DType::kComplex64), HasSubstr("'x' has 9 steps, not 4"));
  EXPECT_THAT(error_of({{"axis", 2}}, DType::kComplex64), HasSubstr("axis 2"));
}

}  // namespace
}  // namespace wavekiln

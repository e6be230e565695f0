// The shapes at which Vulkan's kernels change their ways: runs and what is left over, tiles and
// their edges, and chunks. Each is checked against the host evaluator, or FFTW.

#include "absl/strings/match.h"
#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

using enum DType;
using testing::HasSubstr;

// Gives the details and the shaders of the plan.
std::string ExpectAgrees(const Graph& graph, const TypeMap& types, double bound = 2e-6,
                         const DeviceLimits& limits = TestDevice().info().limits) {
  TensorMap inputs;
  for (int seed = 0; const auto& [name, type] : types) inputs.emplace(name, Noise(type, ++seed));
  std::string text;
  for (const Plan::Step& step : Must(MakePlan(graph, limits, {.inputs = types})).steps) {
    const auto* dispatch = std::get_if<Plan::Dispatch>(&step.work);
    text += step.kind + " " + step.detail + "\n" + (dispatch != nullptr ? dispatch->glsl : "");
  }
  const TensorMap want = Must(Evaluate(graph, inputs));
  for (const auto& [name, got] : RunOnDevice(graph, inputs, true, limits))
    EXPECT_LE(RelativeError(got, want.at(name)), bound)
        << name << ": " << text.substr(0, text.find('\n'));
  return text;
}

void ExpectOnVulkan(const std::string& plan, const std::string& part) {
  if (TestDevice().info().kind == DeviceKind::kCpu) return;
  EXPECT_TRUE(absl::StrContains(plan, part))
      << part << " is not in " << plan.substr(0, plan.find('\n'));
}

template <typename Function>
Graph GraphOfTwo(Function function) {
  Graph graph;
  const Operand a = graph.Input({"a"});
  graph.Output("y", function(a, graph.Input({"b"})));
  return graph;
}

TEST(KernelsTest, MapsOfEveryTypeMoveSixteenBytesAtATime) {
  Graph graph;
  TypeMap types;
  for (const DType dtype : {kInt8, kUint8, kInt16, kUint16, kInt32, kUint64, kInt64, kFloat32,
                            kFloat64, kComplex64, kCint16, kCint32}) {
    const std::string name = absl::StrCat(Name(dtype));
    // No two have one shape, so each has a kernel.
    types[name] = {dtype, {4096 + std::ssize(types)}};
    const Operand x = graph.Input({name});
    graph.Output(name, x + x);
  }
  const Operand bytes = graph.Input({"bytes"});
  types["bytes"] = {kInt8, {5003}};
  graph.Output("sign", bytes < 0);
  graph.Output("wider", Cast(bytes, kFloat32));
  ExpectOnVulkan(ExpectAgrees(graph, types, 0), "store_run(int");
}

TEST(KernelsTest, ReductionsTakeRunsOfTermsOrOfResults) {
  for (const auto& [type, axis] :
       std::vector<std::pair<TensorType, int64_t>>{{{kFloat32, {70003}}, 0},
                                                   {{kInt16, {4103}}, 0},
                                                   {{kFloat32, {130, 36}}, 1},
                                                   {{kFloat64, {3000, 6}}, 0},
                                                   {{kInt32, {70, 64}}, 0}}) {
    Graph graph;
    const Operand x = graph.Input({"x"});
    graph.Output("where", ArgMax(x, axis));
    graph.Output("sum", Sum(Abs(x), {{axis}}));
    ExpectOnVulkan(ExpectAgrees(graph, {{"x", type}}), "uvec4 wb");
  }
}

TEST(KernelsTest, SubgroupsMergeLanesWhereTheyCan) {
  const TensorType type = {kComplex128, {9, 700}};
  const Graph graph = GraphOf(type, [](Operand x) { return Std(x, {{1}}); });
  DeviceLimits limits = TestDevice().info().limits;
  for (const int width : {limits.shuffle_width, 0}) {
    limits.shuffle_width = width;
    EXPECT_EQ(
        absl::StrContains(ExpectAgrees(graph, {{"x", type}}, 1e-14, limits), "subgroupShuffleXor"),
        width > 0);
  }
}

TEST(KernelsTest, FiltersTakeTilesInEveryMode) {
  for (const auto& [mode, x, h] : std::vector<std::tuple<std::string, TensorType, TensorType>>{
           {"full", {kFloat32, {3001}}, {kFloat32, {32}}},
           {"same", {kComplex64, {3, 1000}}, {kFloat32, {21}}},
           {"valid", {kFloat64, {2, 2500}}, {kFloat64, {2, 9}}},
           {"full", {kInt16, {2000}}, {kInt16, {300}}}}) {
    const Graph graph = GraphOfTwo([&, mode = mode](Operand a, Operand b) {
      return Convolve(a + a, b, {mode, "direct"});
    });
    ExpectOnVulkan(ExpectAgrees(graph, {{"a", x}, {"b", h}}), "tiles of");
  }
}

TEST(KernelsTest, ResamplingTakesTilesOfWholePeriods) {
  for (const auto& [up, down, axis, shape] :
       std::vector<std::tuple<int, int, int, Shape>>{{1, 3, -1, {9000}},
                                                     {160, 441, -1, {20000}},
                                                     {3, 2, -1, {2, 3000}},
                                                     {2, 3, 0, {900, 20}}}) {
    const TensorType type = {kFloat32, shape};
    const ResampleOptions options = {.axis = axis};
    const Graph graph = GraphOf(
        type, [&, up = up, down = down](Operand x) { return ResamplePoly(x, up, down, options); });
    ExpectOnVulkan(ExpectAgrees(graph, {{"x", type}}), "tiles of");
  }
}

TEST(KernelsTest, MatrixProductsTakeTilesAndShareOutLongSums) {
  const Graph graph = GraphOfTwo([](Operand a, Operand b) { return Matmul(a, b); });
  for (const auto& [a, b, part] : std::vector<std::tuple<TensorType, TensorType, std::string>>{
           {{kFloat32, {128, 64}}, {kFloat32, {64, 64}}, "uvec4 wb"},
           {{kComplex64, {2, 61, 45}}, {kComplex64, {45, 59}}, "tiles of"},
           {{kFloat32, {30, 1500}}, {kFloat32, {1500, 60}}, "PARTIALS["}})
    ExpectOnVulkan(ExpectAgrees(graph, {{"a", a}, {"b", b}}), part);
}

TEST(KernelsTest, AnyFoldOverFramesTakesTiles) {
  const TensorType type = {kFloat32, {5000}};
  const Graph graph = GraphOf(type, [](Operand x) {
    return Max(Frame(Pad(x, {-1, 12, 12, "reflect"}), {25, 2}), {{-1}});
  });
  ExpectOnVulkan(ExpectAgrees(graph, {{"x", type}}, 0), "tiles of");
}

TEST(KernelsTest, CascadesOfAnyLengthInChunksOfAnyLayout) {
  for (const auto& [type, axis, sections] :
       std::vector<std::tuple<TensorType, int, int64_t>>{{{kFloat32, {100003}}, 0, 8},
                                                         {{kComplex128, {3, 3000}}, 1, 11},
                                                         {{kFloat32, {1100, 40}}, 0, 2},
                                                         {{kFloat64, {300, 50}}, 1, 1}}) {
    std::vector<double> sos;
    for (int i = 0; i < sections; ++i)
      sos.insert(sos.end(), {0.5, -0.3, 0.4, 1, -1.6 + 0.25 * i, 0.995 - 0.05 * i});
    Graph graph;
    const Operand x = graph.Input({"x"});
    const Operand weights = Constant(graph, Must(Tensor::From(sos, {sections, 6})));
    graph.Output("y", Sosfilt(Cast(weights, PartOf(type.dtype)), x + x, axis) * 3);
    EXPECT_THAT(ExpectAgrees(graph, {{"x", type}}, PartOf(type.dtype) == kFloat32 ? 1e-5 : 1e-13),
                HasSubstr("cascade"));
  }
}

TEST(KernelsTest, RowsAtTheEdgesOfAPaddingTakeTheOtherPath) {
  for (const char* mode : {"constant", "reflect", "edge"}) {
    const TensorType type = {mode[0] == 'e' ? kComplex64 : kFloat32, {2, 4000}};
    const Graph graph = GraphOf(type, [&](Operand x) {
      const Operand frames = Frame(Pad(x, {-1, 130, 90, mode}), {120, 50});
      return Abs2(IsComplex(type.dtype) ? Fft(frames) : Rfft(frames, {.fft_length = {128}}));
    });
    ExpectOnVulkan(ExpectAgrees(graph, {{"x", type}}), "bool is_interior");
  }
}

// Lone complex transforms would be VkFFT's, so these are scaled.
TEST(KernelsTest, TheRowKernelTakesPrimesUpTo31AndAnyThatFitsAsAConvolution) {
  for (const FftCase& c : std::vector<FftCase>{{"fft", {143}},
                                               {"ifft", {62}},
                                               {"rfft", {1364}},
                                               {"irfft", {58}, 3, true},
                                               {"fft", {37}},
                                               {"ifft", {509}, 3, true},
                                               {"rfft", {97}},
                                               {"irfft", {74}},
                                               {"irfft", {101}}}) {
    const Graph graph = GraphOf(c.input(), [&](Operand x) { return c.Apply(x * 2) / 2; });
    const Tensor x = Noise(c.input());
    EXPECT_THAT(KindsOf(Must(PlanFor(graph, TestDevice()))), testing::ElementsAre("row fft")) << c;
    EXPECT_LT(RelativeError(RunOnDevice(graph, {{"x", x}}).at("y"), c.Expected(x)), c.tolerance())
        << c;
  }
}

}  // namespace
}  // namespace wavekiln

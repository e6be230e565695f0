#include "absl/strings/str_cat.h"
#include "wavekiln/graph/compose.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(GraphTest, OpenSizesAreBoundByNameOrByData) {
  Graph graph;
  const Operand audio = graph.Input("audio", DType::kFloat32, {"clips", 480000});
  graph.Output("power", Abs2(Rfft(Frame(audio, {.length = 400, .hop = 160}) * Hann(graph, 400))));
  const TensorType power = {DType::kFloat32, {8, 2998, 201}};
  EXPECT_EQ(Must(Infer(graph, {.sizes = {{"clips", 8}}})).outputs.at("power"), power);
  EXPECT_EQ(Must(Infer(graph, {.inputs = {{"audio", {DType::kFloat32, {8, 480000}}}}}))
                .outputs.at("power"),
            power);
  EXPECT_THAT(ErrorOf(Infer(graph)), HasSubstr("'clips' is open"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.sizes = {{"clip", 8}}})), HasSubstr("did you mean 'clips'"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.sizes = {{"clips", -1}}})), HasSubstr("negative"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.sizes = {{"clips", INT64_MAX}}})), HasSubstr("too large"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.sizes = {{"clips", 2}},
                                    .inputs = {{"audio", {DType::kFloat32, {8, 480000}}}}})),
              HasSubstr("\"clips\" is 2"));
}

TEST(GraphTest, AnErrorNamesTheNodeAndItsLine) {
  const auto place = [](int n) { return HasSubstr(absl::StrCat("graph_test.cc line ", n)); };
  Graph graph;
  const Operand a = graph.Input("a", DType::kFloat32, {4, 8});
  graph.Output("sum", (a + graph.Input("b", DType::kFloat32, {3})).Named("mix"));
  const int line = __LINE__ - 1;
  EXPECT_THAT(ErrorOf(Infer(graph)),
              AllOf(place(line), HasSubstr("'mix'"), HasSubstr("[4, 8] and [3]")));
  graph.Output("window", Hann(graph, -4));
  EXPECT_THAT(ErrorOf(Infer(graph, {.outputs = {"window"}})), place(__LINE__ - 1));
}

TEST(GraphTest, MistakesInBuildingComeBackLater) {
  Graph other;
  const Operand foreign = other.Input({"x"});
  const TensorType type = {DType::kFloat32, {2}};
  EXPECT_THAT(ErrorOf(Infer(GraphOf(type, [&](Operand x) { return x + foreign; }))),
              HasSubstr("another graph"));
  EXPECT_THAT(ErrorOf(Infer(GraphOf(type, [](Operand) { return Sin(Operand()); }))),
              HasSubstr("or of none"));
  EXPECT_THAT(ErrorOf(Infer(GraphOf(type, [](Operand x) { return Sin(x).Named("x"); }))),
              HasSubstr("has that name"));
  EXPECT_THAT(ErrorOf(Infer(other)), HasSubstr("no outputs"));
  other.Output("y", foreign);
  other.Output("y", foreign);
  EXPECT_THAT(ErrorOf(Infer(other)), HasSubstr("two outputs are called 'y'"));
}

TEST(GraphTest, TypesOfAGrowingGraphExpandEachNodeOnce) {
  int expansions = 0;
  const OpDef longer = CustomOp("longer", "", {"x"}, {}, [&](const CustomCall& call) {
    ++expansions;
    return Concat({call.inputs[0], Slice(call.inputs[0], {.stop = 1})});
  });
  Graph graph;
  Typer typer(graph);
  const auto latest = [&] { return typer.TypeOf(static_cast<int>(graph.data().nodes.size()) - 1); };
  Operand x = graph.Input("x", DType::kInt32, {1});
  for (int length = 2; length <= 21; ++length) {
    x = graph.Apply(longer, {x});
    EXPECT_EQ(Must(latest()), (TensorType{DType::kInt32, {length}}));
    // A node that has no type spoils no other.
    Add(x, graph.Input({absl::StrCat("open", length)}));
    EXPECT_THAT(ErrorOf(latest()), HasSubstr(absl::StrCat("input 'open", length, "'")));
  }
  EXPECT_EQ(expansions, 20);
  Mul(x, graph.Parameter("gain", Param{"other"}));
  EXPECT_THAT(ErrorOf(latest()), HasSubstr("cannot refer to a parameter"));
}

TEST(GraphTest, ParametersFillOperandsAndAttributes) {
  Graph graph;
  const Operand x = graph.Input("x", DType::kInt32, {graph.Parameter("size", 3)});
  graph.Output("y", graph.Apply(*Must(StandardOps().Find("roll")), {x * graph.Parameter("gain")},
                                {{"shift", Param{"rate"}}}));
  const TensorMap inputs = {{"x", Tensor(std::vector{1, 2, 3})}};
  EXPECT_TRUE(Must(Evaluate(graph, inputs, {.params = {{"gain", 10}, {"rate", 1}}})).at("y") ==
              Tensor(std::vector{30, 10, 20}));
  EXPECT_THAT(ErrorOf(Infer(graph)), HasSubstr("'gain' has no default"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.params = {{"gian", 1}}})), HasSubstr("did you mean 'gain'"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.params = {{"gain", 1}, {"rate", "x"}}})),
              HasSubstr("shift must be an integer"));
}

TEST(GraphTest, AnUnusedInputMayBeGivenOrLeftOut) {
  Graph graph;
  graph.Input({"unused"});
  graph.Output("y", Hann(graph, 2));
  for (const TensorMap& inputs : {TensorMap(), TensorMap{{"unused", Tensor()}}}) {
    EXPECT_TRUE(Must(Evaluate(graph, inputs)).at("y") == Tensor(std::vector<float>{0, 1}));
  }
}

TEST(TensorTest, ValuesMustFillTheShapeAndMatchTheType) {
  EXPECT_THAT(ErrorOf(Tensor::From(std::vector<float>(5), {2, 3})), HasSubstr("float32[2, 3]"));
  const Tensor z(std::vector<std::complex<float>>{{1, 2}});
  EXPECT_EQ(z.values<float>().size(), 2);
  EXPECT_TRUE(z.values<double>().empty());
}

TEST(RelativeErrorTest, NansAndIntegersMustMatchExactly) {
  const auto floats = [](float a, float b) { return Tensor(std::vector{a, b}); };
  EXPECT_DOUBLE_EQ(RelativeError(floats(3, 5), floats(3, 4)), 0.2);
  EXPECT_EQ(RelativeError(floats(NAN, INFINITY), floats(NAN, INFINITY)), 0);
  EXPECT_EQ(RelativeError(floats(NAN, 1), floats(1, 1)), INFINITY);
  EXPECT_EQ(RelativeError(floats(1, 1), floats(NAN, 1)), INFINITY);
  EXPECT_EQ(RelativeError(Tensor(std::vector{INT64_MAX}), Tensor(std::vector{INT64_MAX - 1})),
            INFINITY);
}

}  // namespace
}  // namespace wavekiln

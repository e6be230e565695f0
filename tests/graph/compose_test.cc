// Subgraphs, repeats and users' own ops.

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const TensorMap kInputs = {{"x", Tensor(std::vector<float>{1, 2, 3})}};

std::vector<float> ResultOf(const Graph& graph) {
  const Tensor y = RunOnDevice(graph, kInputs).at("y");
  return {y.values<float>().begin(), y.values<float>().end()};
}

// Its inputs are not in the order of their names.
OpDef Affine(int offset) {
  Graph body;
  const Operand value = body.Input({"value"});
  body.Output("y", value * body.Input({"gain"}) + body.Parameter("offset", offset, "Is added"));
  return Subgraph("affine", std::move(body));
}

TEST(SubgraphTest, NestsRepeatsFusesAndIsSaved) {
  Graph twice;
  const OpDef& affine = twice.Keep(Affine(0));
  twice.Output("y", twice
                        .Apply(affine, {twice.Input({"x", {DType::kFloat32}}), 2},
                               {{"offset", twice.Parameter("step")}})
                        .Repeated(2));
  Graph graph;
  const Operand x = graph.Input({"x"});
  graph.Output("y", graph.Apply(graph.Keep(Subgraph("twice", std::move(twice))), {x}, {{"step", 1}})
                        .Repeated(graph.Parameter("count", 2)));

  const std::string text = Must(GraphToJson(graph));
  const Graph loaded = Must(ParseGraph(text, StandardOps()));
  EXPECT_EQ(Must(GraphToJson(loaded)), text);
  EXPECT_THAT(ResultOf(loaded), ElementsAre(31, 47, 63));
  EXPECT_THAT(KindsOf(Must(MakePlan(loaded, InventedGpu(), {.inputs = TypesOf(kInputs)}))),
              ElementsAre("map"));
  EXPECT_TRUE(Must(Evaluate(loaded, kInputs, {.params = {{"count", 0}}})).at("y") ==
              kInputs.at("x"));
  EXPECT_THAT(ErrorOf(Infer(loaded, {.inputs = {{"x", {DType::kInt8, {3}}}}})),
              AllOf(HasSubstr("(twice)"), HasSubstr("expected float32")));
}

TEST(SubgraphTest, TwoOfOneNameCannotBeSaved) {
  Graph graph;
  const Operand x = graph.Apply(graph.Keep(Affine(1)), {graph.Input({"x"}), 1});
  graph.Output("y", graph.Apply(graph.Keep(Affine(2)), {x, 1}));
  EXPECT_THAT(ResultOf(graph), ElementsAre(4, 5, 6));
  EXPECT_THAT(ErrorOf(GraphToJson(graph)), HasSubstr("two different ops are called 'affine'"));
}

absl::StatusOr<Signature> InferWith(const std::string& subgraphs, const std::string& call) {
  const auto graph =
      ParseGraph(R"({"wavekiln": 1, "inputs": {"x": {}}, "outputs": {"y": "y"}, "subgraphs": [)" +
                     subgraphs + R"(], "nodes": [{"name": "y", "inputs": ["x"], )" + call + "}]}",
                 StandardOps());
  return graph.ok() ? Infer(*graph, {.inputs = TypesOf(kInputs)}) : graph.status();
}

std::string Calling(const std::string& name, const std::string& op, int repeat) {
  return R"({"name": ")" + name + R"(", "inputs": ["x"], "output": "inner", "nodes": [)" + "\n" +
         R"({"name": "inner", "inputs": ["x"], "op": ")" + op + R"(", "repeat": )" +
         std::to_string(repeat) + "}]}";
}

TEST(SubgraphTest, MistakesAndExcessAreRefused) {
  EXPECT_THAT(ErrorOf(InferWith(Calling("f", "f", 1), R"("op": "f")")),
              AllOf(HasSubstr("subgraph 'f': line 2"), HasSubstr("unknown op 'f'")));
  EXPECT_THAT(
      ErrorOf(InferWith(Calling("f", "neg", 1) + "," + Calling("g", "fft2d", 1), R"("op": "g")")),
      AllOf(HasSubstr("'y' (g)"), HasSubstr("'inner' (fft2d) at graph line 3")));
  EXPECT_THAT(ErrorOf(InferWith("", R"("op": "neg", "repeat": -1)")), HasSubstr("repeat must be"));
  EXPECT_THAT(ErrorOf(InferWith(Calling("f", "neg", 1000), R"("op": "f", "repeat": 1000)")),
              HasSubstr("500000 primitives"));
  EXPECT_THAT(ErrorOf(InferWith(Calling("f", "neg", 300), R"("op": "f", "repeat": 1000)")),
              HasSubstr("100000 nodes"));

  std::string chain = Calling("f0", "neg", 1);
  for (int i = 1; i < 40; ++i)
    chain += "," + Calling("f" + std::to_string(i), "f" + std::to_string(i - 1), 1);
  EXPECT_THAT(ErrorOf(InferWith(chain, R"("op": "f39")")), HasSubstr("32 deep"));
}

TEST(SubgraphTest, ItHidesAStandardOpOfItsName) {
  EXPECT_EQ(Must(InferWith(Calling("fft", "neg", 1), R"("op": "fft")")).outputs.at("y").dtype,
            DType::kFloat32);
}

TEST(CustomOpTest, SeesTypesAndLoadsFromATable) {
  const OpDef tail = CustomOp("tail", "The last share of a vector.", {"x"},
                              {{"share", AttrKind::kNumber, "From 0 to 1.", 0.5}},
                              [](const CustomCall& call) -> absl::StatusOr<Operand> {
                                if (call.types[0].rank() != 1)
                                  return absl::InvalidArgumentError("not a vector");
                                const double count = *call.attrs.at("share").AsNumber() *
                                                     static_cast<double>(call.types[0].shape[0]);
                                return Slice(call.inputs[0], {.start = -std::llround(count)});
                              });
  Graph graph;
  graph.Output("y", Graph::ApplyTo(tail, {graph.Input({"x"})}, {{"share", 0.7}}));
  const std::string text = Must(GraphToJson(graph));
  const OpTable table = Must(StandardOps().With({tail}));
  EXPECT_THAT(ResultOf(Must(ParseGraph(text, table))), ElementsAre(2, 3));
  EXPECT_THAT(ErrorOf(ParseGraph(text, StandardOps())), HasSubstr("unknown op 'tail'"));
  EXPECT_THAT(ErrorOf(Infer(graph, {.inputs = {{"x", {DType::kFloat32, {}}}}})),
              AllOf(HasSubstr("(tail)"), HasSubstr("not a vector")));
  EXPECT_THAT(ErrorOf(table.With({tail})), HasSubstr("already"));
}

}  // namespace
}  // namespace wavekiln

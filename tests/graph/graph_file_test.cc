#include "wavekiln/graph/files.h"
#include "wavekiln/tests/support.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

std::string WithNodes(const std::string& nodes) {
  return R"({"wavekiln": 1, "inputs": {"x": {"dtype": "int64", "shape": [2]}}, "outputs": {"y": "y"},
             "nodes": [)" +
         nodes + "]}";
}

Graph Reloaded(const Graph& graph) {
  return Must(ParseGraph(Must(GraphToJson(graph)), StandardOps()));
}

TEST(GraphFileTest, InputsAndOutputsKeepTheirOrder) {
  Graph graph;
  for (const char* name : {"z", "a"}) graph.Output(name, graph.Input({name}));
  const Graph loaded = Reloaded(graph);
  EXPECT_EQ(loaded.data().inputs[0].spec.name, "z");
  EXPECT_EQ(loaded.data().outputs[0].name, "z");
}

TEST(GraphFileTest, LoadingAndSavingHaveOneLimitOnNodes) {
  std::string nodes = "{}";
  Graph graph;
  Operand x = graph.Input({"x"});
  for (int i = 0; i < kMaxNodes; ++i) {
    nodes += ",{}";
    x = -x;
  }
  graph.Output("y", x);
  EXPECT_EQ(Reloaded(graph).data().nodes.size(), kMaxNodes + 1);
  graph.Output("z", -x);
  EXPECT_THAT(ErrorOf(ParseGraph(WithNodes(nodes), StandardOps())), HasSubstr("100000 nodes"));
  EXPECT_THAT(ErrorOf(GraphToJson(graph)), HasSubstr("100000 nodes"));
}

TEST(GraphFileTest, NodesComeInAnyOrderAndIntegersAreExact) {
  const Graph graph = Must(ParseGraph(WithNodes(R"(
      {"name": "y", "op": "add", "inputs": ["$odd", 9007199254740993]},
      {"name": "$odd", "op": "slice", "inputs": ["x"], "attrs": {"stop": 1.0, "start": null}})"),
                                      StandardOps()));
  EXPECT_TRUE(
      Must(Evaluate(Reloaded(graph), {{"x", Tensor(std::vector<int64_t>{2, 0})}})).at("y") ==
      Tensor(std::vector<int64_t>{9007199254740995}));
}

TEST(GraphFileTest, ConstantsOfEveryDTypeKeepTheirBits) {
  Graph graph;
  for (int i = 0; i < kDTypeCount; ++i)
    graph.Output(std::to_string(i), Constant(graph, Noise({static_cast<DType>(i), {2, 2}})));
  graph.Output(
      "special",
      Constant(graph, Tensor(std::vector<double>{INFINITY, -INFINITY, NAN, -0.0, 5e-324})));
  graph.Output("empty", Constant(graph, Tensor()));
  graph.Output("operand", Minimum(Hann(graph, 3), INFINITY) * std::complex(0.0, 1.0));
  EXPECT_TRUE(Must(Evaluate(Reloaded(graph), {})) == Must(Evaluate(graph, {})));
}

TEST(GraphFileTest, BuiltInGraphsLoseNothingWhenSaved) {
  const Graph graph = Reloaded(Must(LoadBuiltinGraph("logmel")));
  const InputSpec& audio = graph.data().inputs[0].spec;
  EXPECT_TRUE(audio.mono && audio.dtypes.size() == 2 && !audio.shape && !audio.doc.empty());
  EXPECT_EQ(graph.data().outputs[0].plot.y, "Mel band");
  const Bindings bindings = {.inputs = {{"audio", {DType::kFloat32, {1600}}}},
                             .params = {{"mels", 5}}};
  EXPECT_EQ(Must(Infer(graph, bindings)).outputs.at("mel").shape, (Shape{5, 10}));
}

TEST(GraphFileTest, AVeryLongChainLoadsBackwards) {
  std::string nodes = R"({"name": "y", "op": "neg", "inputs": ["0"]})";
  constexpr int kCount = 20000;
  for (int i = 0; i < kCount; ++i) {
    nodes += R"(,{"op": "neg", "name": ")" + std::to_string(i) + R"(", "inputs": [")" +
             (i + 1 < kCount ? std::to_string(i + 1) : "x") + "\"]}";
  }
  const Graph graph = Must(ParseGraph(WithNodes(nodes), StandardOps()));
  EXPECT_TRUE(Must(Evaluate(graph, {{"x", Tensor(std::vector<int64_t>{2, 3})}})).at("y") ==
              Tensor(std::vector<int64_t>{-2, -3}));
}

TEST(GraphFileTest, MistakesAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "line 1"},
      {"{\"wavekiln\": 1,\n\n}", "line 3"},
      {"[1]", "not a graph file"},
      {R"({"wavekiln": 2})", "version 2"},
      {R"({"wavekiln": 1, "output": {}})", "did you mean 'outputs'"},
      {R"({"wavekiln": 1, "outputs": {}, "outputs": {}})", "given twice"},
      {R"({"wavekiln": 1, "outputs": {}, "inputs": {"x": {"dtype": "flaot32"}}})", "'float32'"},
      {R"({"wavekiln": 1, "outputs": {"y": 3}})", "name of a node"},
      {std::string(100, '['), "nested deeper"},
      {WithNodes("7"), "entry 1"},
      {WithNodes(R"({"name": "y"})"), "line 2: node 'y': 'op' is missing"},
      {WithNodes(R"({"name": "x", "op": "neg"})"), "has that name"},
      {WithNodes(R"({"name": "y", "op": "neg", "input": ["x"]})"), "did you mean 'inputs'"},
      {WithNodes(R"({"name": "y", "op": "add", "inputs": ["x"]})"), "takes 2 inputs"},
      {WithNodes(R"({"name": "y", "op": "neg", "inputs": ["y"]})"), "cycle"},
      {WithNodes(R"({"name": "y", "op": "neg", "inputs": [{}]})"), "expected a number"},
      {WithNodes(R"({"name": "y", "op": "cast", "inputs": ["x"]})"), "'dtype' is missing"},
      {WithNodes(R"({"name": "y", "op": "roll", "inputs": ["x"], "attrs": {"shift": 1.5}})"),
       "not 1.5"},
      {WithNodes(R"({"name": "z", "op": "neg", "inputs": ["x"]})"), "output 'y'"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(ErrorOf(ParseGraph(text, StandardOps())), HasSubstr(message)) << text;
}

TEST(GraphFileTest, AConstantsFileMustBeUnderTheGraphsFolder) {
  const ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path() / "graphs";
  const Tensor data = Noise({DType::kFloat64, {3}});
  std::filesystem::create_directories(folder / "data");
  RequireOk(WriteNpy(folder / "data" / "inside.npy", data));
  RequireOk(WriteNpy(scratch.path() / "outside.npy", data));
  std::filesystem::create_symlink("../outside.npy", folder / "link.npy");
  const auto load = [&](const std::string& file, const std::string& more = "") {
    RequireOk(WriteFile(folder / "g.json",
                        WithNodes(R"({"name": "y", "op": "constant", "attrs": {"file": ")" + file +
                                  "\"" + more + "}}")));
    return LoadGraph(folder / "g.json", StandardOps());
  };
  EXPECT_TRUE(
      Must(Evaluate(Reloaded(Must(load("data/inside.npy", R"(, "shape": [3])"))), {})).at("y") ==
      data);
  EXPECT_THAT(ErrorOf(load("data/inside.npy", R"(, "dtype": "int8")")),
              HasSubstr("holds float64[3]"));
  for (const std::string& file :
       {std::string("../outside.npy"), {"link.npy"}, (scratch.path() / "outside.npy").string()}) {
    EXPECT_THAT(ErrorOf(load(file)), HasSubstr("not in or under"));
  }
}

TEST(GraphFileTest, TextThatIsNotUtf8IsNotSaved) {
  const Graph graph =
      GraphOf({DType::kFloat32, {1}}, [](Operand x) { return Sin(x).Named("\xff"); });
  EXPECT_THAT(ErrorOf(GraphToJson(graph)), HasSubstr("UTF-8"));
}

}  // namespace
}  // namespace wavekiln

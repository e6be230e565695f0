#include "wavekiln/graph/rewrites.h"

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/verify.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::HasSubstr;

const TensorType kType = {DType::kFloat32, {100, 8}};

template <typename P>
std::vector<Program::Node> NodesOf(const Program& program) {
  std::vector<Program::Node> nodes = program.nodes;
  std::erase_if(nodes, [](const Program::Node& node) { return node.as<P>() == nullptr; });
  return nodes;
}

Program Optimized(const Graph& graph) { return Must(Optimize(Must(Lower(graph, {})))); }

TEST(RewritesTest, ConstantsAreFoldedButNotBroadcast) {
  Graph graph;
  const Operand taps = Constant(graph, Tensor(std::vector<float>{1, 1}));
  graph.Output(
      "y", graph.Input("x", DType::kFloat32, {100, 3}) * Abs2(Rfft(taps * 2, {.fft_length = {4}})));
  const Program program = Optimized(graph);
  EXPECT_THAT(NodesOf<prim::Fft>(program), testing::IsEmpty());
  ASSERT_EQ(NodesOf<prim::Constant>(program).size(), 1);
  EXPECT_TRUE(NodesOf<prim::Constant>(program)[0].as<prim::Constant>()->value ==
              Tensor(std::vector<float>{16, 8, 0}));
}

TEST(RewritesTest, EqualNodesBecomeOneAndOthersDoNot) {
  EXPECT_EQ(NodesOf<prim::Fft>(
                Optimized(GraphOf(kType, [](Operand x) { return Rfft(x * 2) + Rfft(x * 2); })))
                .size(),
            1);
  EXPECT_EQ(NodesOf<prim::Fft>(
                Optimized(GraphOf(kType, [](Operand x) { return Rfft(x * 0.0) + Rfft(x * -0.0); })))
                .size(),
            2);
}

TEST(RewritesTest, DeadNodesGo) {
  Program program = Must(Lower(GraphOf(kType, [](Operand x) { return Sin(Cos(x)); }), {}));
  program.outputs[0].value = program[program.outputs[0].value].inputs[0];
  EXPECT_EQ(RemoveDeadNodes(program).size(), 2);
}

TEST(VerifyTest, CatchesBrokenPrograms) {
  const Program good =
      Optimized(GraphOf(kType, [](Operand x) { return Sin(Slice(x, {.start = 2})); }));
  const std::vector<void (*)(Program&)> damages = {
      [](Program& p) { p.nodes[2].inputs[0] = 2; },
      [](Program& p) { p.nodes[2].type.dtype = DType::kFloat64; },
      [](Program& p) { p.nodes[0].type.shape[1] = 7; },
      [](Program& p) {
        std::get<prim::Map>(p.nodes[2].primitive).expr.code[1].opcode = Opcode::kNot;
      },
  };
  for (const auto damage : damages) {
    Program program = good;
    damage(program);
    EXPECT_THAT(ErrorOf(Verify(program)), HasSubstr("a bug in wavekiln"));
  }
}

}  // namespace
}  // namespace wavekiln

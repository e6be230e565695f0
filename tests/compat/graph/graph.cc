#include "wavekiln/graph/graph.h"

#include "wavekiln/ops/standard.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Graph) {
  const OpDef& mul = *Must(StandardOps().Find("mul"));
  Graph graph;
  graph.set_doc("Gain");
  const Param gain = graph.Parameter("gain", 2, "How much.");
  const Operand x = graph.Input({.name = "x",
                                 .dtypes = {DType::kFloat32},
                                 .shape = std::vector<Attr>{"n"},
                                 .doc = "Audio",
                                 .mono = true,
                                 .rate = 8000});
  const Operand y = Graph::ApplyTo(mul, {x, gain}).Named("louder").Repeated(3);
  graph.Output(
      "y",
      graph.Apply(mul, {y, graph.Input("trim", DType::kFloat32, {})}, {},
                  SourceLocation("job.cc", 12)),
      {.title = "Gain", .x = "time", .y = "", .value = "V", .decibels = false, .photo = false});
  const Tensor half = Must(Tensor::From<float>({0.5}, {}));
  ExpectNear(
      Must(Evaluate(graph, {{"x", Tensor(std::vector<float>{1, 2})}, {"trim", half}})).at("y"),
      {4, 8});

  const GraphData& data = graph.data();
  EXPECT_TRUE(data.status.ok());
  EXPECT_EQ(data.doc + data.DocOf("gain") + data.inputs[0].spec.doc + data.outputs[0].plot.value,
            "GainHow much.AudioV");
  EXPECT_EQ(data.NodeNames()[1], "louder");
  EXPECT_EQ(data.nodes[1].repeat, Attr(3));
  const GraphData::Node& last = data.nodes[data.outputs[0].node];
  EXPECT_EQ(DescribeNode("y", last.op, last.location), "node 'y' (mul) at job.cc line 12");
}

}  // namespace wavekiln::released

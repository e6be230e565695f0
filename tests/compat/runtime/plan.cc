#include "wavekiln/runtime/plan.h"

#include "wavekiln/ops/fft.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Plan) {
  Graph graph;
  graph.Output("y",
               Ifft(Copy(Rfft(graph.Input("x", DType::kFloat32, {3, "n"}))), {.norm = "ortho"}));
  const Plan plan = Must(MakePlan(graph, {},
                                  {.sizes = {{"n", 8}},
                                   .inputs = {},
                                   .params = {},
                                   .outputs = {"y"},
                                   .fuse = false,
                                   .placement = {}}));
  EXPECT_EQ(plan.signature.outputs.at(plan.outputs[0].name).shape, (Shape{3, 5}));
  const Plan::Region& x = plan.inputs[0].region;
  EXPECT_TRUE(x.bytes == 96 && x.offset + x.bytes <= plan.arenas[x.arena].bytes);
  EXPECT_GT(plan.device_bytes(), x.bytes);
  EXPECT_TRUE(plan.checks.empty() && plan.constants.empty());

  const Plan::Step& first = plan.steps.front();
  EXPECT_TRUE(first.kind == "vkfft" && !first.detail.empty() && !first.nodes.empty() &&
              !first.why.empty());
  EXPECT_TRUE(first.bindings[1].is_written && plan.steps[1].barrier_before);
  const auto& fft = std::get<Plan::LibraryFft>(first.work);
  EXPECT_TRUE(fft.lengths == Shape{8} && fft.batch == 3 && fft.real);
  EXPECT_FALSE(fft.inverse || fft.is_double || fft.normalize);
  const auto& scale = std::get<Plan::Dispatch>(plan.steps.back().work);
  EXPECT_TRUE(scale.glsl.starts_with("#version") &&
              scale.groups_x * scale.groups_y * scale.threads > 0);
}

}  // namespace wavekiln::released

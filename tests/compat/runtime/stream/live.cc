#include "wavekiln/runtime/stream/live.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Live) {
  const Graph graph = Negation();
  LiveRun run = Must(LiveRun::Create(graph, device,
                                     {.input = "x",
                                      .block = {DType::kFloat32, {4}},
                                      .other_inputs = {},
                                      .outputs = {},
                                      .run = {}}));
  EXPECT_TRUE(run.IsLive("y"));
  Must(run.Push(Tensor(std::vector<float>{1, -2, 3})));
  Must(run.Push(Tensor(std::vector<float>{4, 5})));
  Must(run.Finish());
  ExpectNear(Must(run.Take("y")).value(), {-1, 2, -3, -4, -5});
  EXPECT_GT(run.peak_device_bytes(), 0);
}

}  // namespace wavekiln::released

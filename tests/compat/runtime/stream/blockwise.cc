#include "wavekiln/runtime/stream/blockwise.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Blockwise) {
  const Graph graph = Negation();
  const Tensor samples(std::vector<float>{1, -2, 3, 4});
  Blockwise runner(graph, device,
                   {.params = {}, .fuse = true, .memory = 1 << 20, .progress = [](double) {
                      return absl::OkStatus();
                    }});
  runner.set_params({});
  ExpectNear(Must(runner.Run(TensorMap{{"x", samples}}, "x")).at("y"), {-1, 2, -3, -4});

  Tensor result(samples.type());
  const RegionWriter write = [&](const Region& region, const Tensor& block) {
    CopyOverlap(block, region, result, Region::Whole(result.shape()));
    return absl::OkStatus();
  };
  Must(runner.Run(SourceMap{{"x", TensorSource::Of(samples)}},
                  SinkMap{{"y", {.write = write, .in_order_along = 0}}}));
  ExpectNear(result, {-1, 2, -3, -4});
  EXPECT_LE(runner.peak_device_bytes(), 1 << 20);
  const std::vector<PassPlan> passes = Must(runner.Plans({{"x", {DType::kFloat32, {1 << 20}}}}));
  EXPECT_TRUE(passes[0].blocks >= 8 && passes[0].plan.device_bytes() <= 1 << 20);
}

}  // namespace wavekiln::released

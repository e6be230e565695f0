#include "wavekiln/runtime/api/compute.h"

#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Compute) {
  Must(Compute(stream, x, x, [](Operand value) { return value * 2; }));
  const std::vector<Source> sources = {x, 3, Tensor(std::vector<float>{1, 1, 0, 0})};
  EXPECT_TRUE(sources[0].on_device() && sources[1].number() && sources[2].on_host());
  Must(Compute(stream, sources, {x}, [](Graph& graph, const std::vector<Typed>& in) {
    return std::vector{in[0] + in[1] * in[2] + Arange(graph, in[0].type.shape[0], DType::kFloat32)};
  }));
  Expect(x, {5, 0, 8, 11});
}

}  // namespace wavekiln::released

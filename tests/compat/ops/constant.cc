#include "wavekiln/ops/constant.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Constant) {
  Expect(Constant(graph, Tensor(std::vector{1.5, 2.5})), {1.5, 2.5});
  Expect(Set(graph, {DType::kInt8, {2}}, 7), {7, 7});
  Expect(Zero(graph, {DType::kFloat32, {3}}), {0, 0, 0});
  Expect(Arange(graph, 3, DType::kUint8), {0, 1, 2});
  Expect(Copy(x), {1, -2, 3, 4});
}

}  // namespace wavekiln::released

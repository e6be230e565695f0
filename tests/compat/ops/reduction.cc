#include "wavekiln/ops/reduction.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Reduction) {
  Expect(Sum(m, {.axes = {0}, .keepdims = true}), {4, 2});
  Expect(Prod(x), {-24});
  Expect(Mean(x), {1.5});
  Expect(Std(x, {}, 1), {2.645751});
  Expect(SumLn(u), {3.178054});
  Expect(Min(x), {-2});
  Expect(Max(x), {4});
  Expect(ArgMin(x), {1});
  Expect(ArgMax(m, 1), {0, 1});
  Expect(MinAbs(x), {1});
  Expect(MaxAbs(i), {100});
  Expect(ArgMinAbs(x), {0});
  Expect(ArgMaxAbs(m, 1), {1, 1});
  Expect(CumSum(x, {.axis = 0, .dtype = DType::kFloat32, .exclusive = true}), {0, 1, -1, 2});
}

}  // namespace wavekiln::released

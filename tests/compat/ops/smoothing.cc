#include "wavekiln/ops/smoothing.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, SmoothingFamily) {
  Expect(MovingMean(x, 2), {-0.5, 0.5, 3.5});
  Expect(MovingMax(m, 2, 0), {3, 4});
  Expect(MovingMin(x, 3), {-2, -2});
  Expect(SavgolFilter(x, 3, 1, {.deriv = 1, .delta = 0.5}), {2, 2, 6, 6});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/threshold.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Threshold) {
  Expect(Threshold(x, 2, "greater"), {1, -2, 2, 2});
  Expect(ThresholdValue(x, 2, 9), {9, 9, 3, 4});
  Expect(CountInRange(x, 0, 4), {2});
  Expect(ZeroCrossings(x, "xor"), {2});
}

}  // namespace wavekiln::released

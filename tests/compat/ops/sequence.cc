#include "wavekiln/ops/sequence.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Sequence) {
  Expect(Detrend(x, "linear", 0), {1.6, -2.8, 0.8, 0.4});
  Expect(Diff(x, 2, 0), {8, -4});
  Expect(Unwrap(x, {.discont = 4, .axis = 0, .period = 7}), {1, -2, -4, -3});
  Expect(FrequencyShift(z, 1, 4, 0), {{1, 2}, {1, 0}, {-3, 0}, {-1, -2}});
  Expect(Shrink(x, 2, 0), {-0.5, 3.5});
  Expect(CfarNoise(x, 0, 1, 0), {-2, 2, 1, 3});
  Expect(Positions(x, 0), {0, 1, 2, 3});
}

}  // namespace wavekiln::released

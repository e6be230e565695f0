#include "wavekiln/ops/detection.h"

#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, DetectionFamily) {
  Expect(FindPeaks(y, {.size = 1, .result = "count"}), {0});
  Expect(FindPeaks(-x, {.height = {1, 3}, .distance = 2, .prominence = {1}, .size = 2}), {1, -1});
  Expect(Cfar2d(Abs(m), {0}, {1}, {.factor = 1.5, .peaks = true, .size = 1}), {1, 1});
}

}  // namespace wavekiln::released

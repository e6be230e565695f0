#include "wavekiln/ops/image.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, ImageFamily) {
  Expect(GaussianFilter(x, {9}, {.mode = "wrap"}, {0}, 8), {1.5, 1.5, 1.5, 1.5});
  Expect(UniformFilter(x, {2}, {.mode = "constant", .cval = 3, .origin = {-1}}),
         {-0.5, 0.5, 3.5, 3.5});
  Expect(MaximumFilter(m, {2}, {.axes = {1}}), {1, 1, 3, 4});
  Expect(MinimumFilter(x, {3}), {-2, -2, -2, 3});
  Expect(MedianFilter(x, {3}), {1, 1, 3, 4});
  Expect(RankFilter(x, 0, {3}, {}, {1, 0, 1}), {-2, 1, -2, 3});
  Expect(Medfilt(x), {0, 1, 3, 3});
}

}  // namespace wavekiln::released

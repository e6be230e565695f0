#include "wavekiln/ops/splines.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, SplinesFamily) {
  Expect(MapCoordinates(x, Of<double>({0.5, 9}, {1, 2}), {.order = 1, .cval = 7}), {-0.5, 7});
  Expect(Interp(Of<double>({0, 2.5}, {2}), u, x, 9), {9, 0.5});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/iir.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Iir) {
  Expect(Sosfilt(Of<double>({1, 2, 1, 1, -0.5, 0.25}, {1, 6}), x, 0), {1, 0.5, 0, 7.875});
}

}  // namespace wavekiln::released

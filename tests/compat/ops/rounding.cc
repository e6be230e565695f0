#include "wavekiln/ops/rounding.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Rounding) {
  const Operand half = Of<double>({0.5, -1, 1.5, 2}, {4});
  Expect(Floor(half), {0, -1, 1, 2});
  Expect(Ceil(half), {1, -1, 2, 2});
  Expect(Round(half), {0, -1, 2, 2});
  Expect(FloorDivide(i, 2), {3, -2, 50, 2});
  Expect(Remainder(i, 4), {3, 1, 0, 1});
}

}  // namespace wavekiln::released

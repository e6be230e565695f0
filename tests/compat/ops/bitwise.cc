#include "wavekiln/ops/bitwise.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Bitwise) {
  Expect(BitwiseAnd(i, 6), {6, 4, 4, 4});
  Expect(BitwiseOr(i, 6), {7, -1, 102, 7});
  Expect(BitwiseXor(i, 6), {1, -5, 98, 3});
  Expect(BitwiseNot(i), {-8, 2, -101, -6});
  Expect(LeftShift(i, 2), {28, -12, 400, 20});
  Expect(RightShift(i, 1), {3, -2, 50, 2});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/products.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Products) {
  Expect(PolyMul(u, u, 17), {1, 4, 10, 3, 8, 7, 16});
  Expect(BigintMul(u, u), {1, 4, 10, 20, 25, 24, 16, 0});
  EXPECT_GE(kMaxProductLimbs, 100663297);
}

}  // namespace wavekiln::released

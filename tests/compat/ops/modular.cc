#include "wavekiln/ops/modular.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Modular) {
  Expect(ModAdd(u, u, 7), {2, 4, 6, 1});
  Expect(ModSub(u, 3, 7), {5, 6, 0, 1});
  Expect(ModMul(u, u, 7), {1, 4, 2, 2});
  Expect(ModNeg(u, 7), {6, 5, 4, 3});
  Expect(ModPow(u, 3, 7), {1, 1, 6, 1});
  Expect(ModInv(u, 7), {1, 4, 5, 2});
}

}  // namespace wavekiln::released

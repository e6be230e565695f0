#include "wavekiln/ops/nufft.h"

#include <numbers>

#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, NufftFamily) {
  const Operand point = Of<double>({std::numbers::pi}, {1});
  Expect(Nufft1(point, point / point, {3}, {.eps = 1e-13}), {-1, 1, -1});
  Expect(Nufft2(point, x, {.eps = 1e-13, .isign = 1}), {2});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/gradient.h"

#include "wavekiln/ops/reduction.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, GradientFamily) {
  Expect(Grad(Sum(x * x * StopGradient(x)), x), {2, 8, 18, 32});
  Expect(Vjp(x * x, x, y), {4, -8, -6, 32});
  Expect(Grad(Sum(Abs2(z)), z), {{2, 4}, {0, -2}, 6, {4, -2}});
  Expect(Cast(x / 3, DType::kFloat16), {0.333251953125, -0.66650390625, 1, 1.3330078125});
  Expect(Cast(x / 3, DType::kBfloat16), {0.333984375, -0.66796875, 1, 1.3359375});
}

}  // namespace wavekiln::released

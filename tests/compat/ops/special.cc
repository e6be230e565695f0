#include "wavekiln/ops/special.h"

#include <cmath>

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, SpecialFamily) {
  const Operand one = Of<double>({1}, {});
  Expect(Tanh(one), {std::tanh(1)});
  Expect(Sinh(one), {std::sinh(1)});
  Expect(Cosh(one), {std::cosh(1)});
  Expect(Sigmoid(one), {1 / (1 + std::exp(-1))});
  Expect(Erf(one), {std::erf(1)});
  Expect(Log1p(one), {std::log1p(1)});
  Expect(Expm1(one), {std::expm1(1)});
  Expect(Log2(one), {0});
  Expect(Sign(one), {1});
  Expect(Isnan(one), {0});
  Expect(Atan2(one, 2), {std::atan(0.5)});
  Expect(Copysign(one, -2), {-1});
}

}  // namespace wavekiln::released

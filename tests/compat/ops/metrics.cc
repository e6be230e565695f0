#include "wavekiln/ops/metrics.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Metrics) {
  Expect(AverageError(x, y), {2.25});
  Expect(MaximumError(x, y), {4});
  Expect(AverageRelativeError(x, y), {0.9583333});
  Expect(MaximumRelativeError(x, y), {2});
  Expect(Norm(x, {.kind = "l1", .dtype = DType::kFloat32}), {10});
  Expect(NormDiff(x, y), {5.744563});
  Expect(DotProd(x, y, DType::kFloat32), {11});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/linalg.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, LinalgFamily) {
  Expect(Solve(m, Of<double>({-1, 7}, {2})), {1, 1});
  Expect(Eigh(Of<double>({2, 9, 1, 2}, {2, 2})), {1, 3});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/matmul.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Matmul) { Expect(Matmul(m, m), {-5, -10, 15, 10}); }

}  // namespace wavekiln::released

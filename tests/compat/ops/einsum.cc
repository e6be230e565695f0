#include "wavekiln/ops/einsum.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, EinsumFamily) { Expect(Einsum("ij,kj->ik", {m, m}), {5, -5, -5, 25}); }

}  // namespace wavekiln::released

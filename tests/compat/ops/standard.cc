#include "wavekiln/ops/standard.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Standard) {
  Expect(graph.Apply(*Must(StandardOps().Find("sum")), {m}, {{"axes", 0}}), {4, 2});
}

}  // namespace wavekiln::released

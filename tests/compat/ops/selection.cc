#include "wavekiln/ops/selection.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Selection) { Expect(Compress(Less(0, x), y, 5), {2, -1, 4, 0, 0}); }

}  // namespace wavekiln::released

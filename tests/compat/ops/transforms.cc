#include "wavekiln/ops/transforms.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Transforms) {
  Expect(Hilbert(x, 3, 0), {{1, 2.886751}, {-2, -1.154701}, {3, -1.732051}});
  Expect(Dct(x, {.type = 3, .n = 3, .axis = 0, .norm = "ortho"}), {0.3878816, -1.872139, 3.216309});
  Expect(Idct(x), {0.5760738, -1.520551, 0.7098912, 0.7345864});
  Expect(Czt(x, {.m = 2, .w = std::complex(0.0, 1.0), .a = 2, .axis = 0}),
         {{1.25, 0}, {0.25, -1.5}});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/convolution.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Convolution) {
  Expect(Convolve(x, y), {2, -2, 1, 20, -3, 8, 16});
  Expect(Correlate(x, y, {.mode = "same", .method = "fft"}), {-9, 16, 11, -2});
  Expect(FftConvolve(m, m, "valid", {0, 1}), {-4});
}

}  // namespace wavekiln::released

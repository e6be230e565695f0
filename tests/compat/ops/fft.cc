#include "wavekiln/ops/fft.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Fft) {
  Expect(Fft(z, {.fft_length = {2}, .axes = {0}, .norm = "forward"}), {{0.5, 0.5}, {0.5, 1.5}});
  Expect(Fft2d(m), {6, 2, -8, 4});
  Expect(Fft3d(cube), {6, 2, -8, 4});
  Expect(Ifft(z), {{1.5, 0}, {-0.5, 0}, {0.5, 1}, {-0.5, 1}});
  Expect(Ifft2d(m), {1.5, 0.5, -2, 1});
  Expect(Ifft3d(cube), {1.5, 0.5, -2, 1});
  Expect(Rfft(x), {{6, 0}, {-2, 6}, {2, 0}});
  Expect(Rfft2d(m), {6, 2, -8, 4});
  Expect(Rfft3d(cube), {6, 2, -8, 4});
  Expect(Irfft(Rfft(x)), {1, -2, 3, 4});
  Expect(Irfft2d(Rfft2d(m)), {1, -2, 3, 4});
  Expect(Irfft3d(Rfft3d(cube)), {1, -2, 3, 4});
  Expect(BatchIfft(BatchFft(z)), {{1, 2}, {0, -1}, {3, 0}, {2, -1}});
  Expect(BatchIfft2d(BatchFft2d(m)), {1, -2, 3, 4});
  Expect(BatchIfft3d(BatchFft3d(cube)), {1, -2, 3, 4});
}

}  // namespace wavekiln::released

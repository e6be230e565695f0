#include "wavekiln/ops/spectral.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Spectral) {
  const Operand bins = Stft(x, {.window = "hamming",
                                .nperseg = 2,
                                .noverlap = 1,
                                .nfft = 2,
                                .return_onesided = true,
                                .centered = false,
                                .boundary = "even",
                                .padded = false,
                                .scaling = "psd",
                                .fs = 2});
  Expect(bins, {0.5920781, -1.353321, 2.001788, 2.988585, 2.340118, -0.8176316, 1.466098, -2.227341,
                -2.650254, -1.889011});
  Expect(Istft(bins, {.window = "hamming",
                      .nperseg = 2,
                      .noverlap = 1,
                      .nfft = 2,
                      .input_onesided = true,
                      .boundary = true,
                      .scaling = "psd",
                      .fs = 2}),
         {1, -2, 3, 4});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/estimation.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Estimation) {
  const WelchOptions options = {.fs = 2,
                                .window = "hamming",
                                .nperseg = 2,
                                .noverlap = 1,
                                .nfft = 4,
                                .detrend = "none",
                                .return_onesided = true,
                                .scaling = "spectrum",
                                .axis = 0,
                                .centered = false};
  Expect(Welch(x, options), {8.496113, 16.62643, 8.130316});
  Expect(Csd(x, y, options), {{2.882945, 0}, {5.125743, -0.8230453}, {2.242798, 0}});
  Expect(Coherence(x, y, options), {0.1650679, 0.1346791, 0.1012705});
}

}  // namespace wavekiln::released

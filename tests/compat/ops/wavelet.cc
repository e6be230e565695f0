#include "wavekiln/ops/wavelet.h"

#include <cmath>
#include <numbers>

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, WaveletFamily) {
  const Operand pulse = Of<double>({1}, {1});
  Expect(Cwt(pulse, {1}, 2 * std::numbers::pi, 1), {std::pow(std::numbers::pi, -0.25)});
  Expect(Cqt(pulse, {.rate = 10,
                     .hop_length = 2,
                     .fmin = 1,
                     .n_bins = 1,
                     .bins_per_octave = 1,
                     .filter_scale = 0.24,
                     .scale = false}),
         {2});
}

}  // namespace wavekiln::released

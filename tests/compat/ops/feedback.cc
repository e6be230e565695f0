#include "wavekiln/ops/feedback.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Feedback) {
  const Operand turned = Of<std::complex<double>>({{0, 1}, {0, 1}}, {2});
  const CarrierOptions options = {.damping = 1, .result = "frequency"};
  Expect(Agc(x, {.rate = 0.25, .reference = 1, .gain = 1}), {1, -2, 2.25, 1.75});
  Expect(Pll(turned, 1, options), {0, std::numbers::pi / 2});
  Expect(Costas(Of<std::complex<double>>({{0.5, 0.5}, 1}, {2}), 1, 2, options), {0, 0.25});
  Expect(SymbolSync(x, 2, {.result = "count"}), {2});
  Expect(Lms(x, y, 1, 0.25), {0, -1, -3, 2});
  Expect(Nlms(x, y, 1, 1, "weights", 0), {1});
}

}  // namespace wavekiln::released

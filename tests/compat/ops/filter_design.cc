#include "wavekiln/ops/filter_design.h"

#include <cmath>

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, FilterDesignFamily) {
  Expect(Butter(graph, 1, {25}, {.btype = "highpass", .fs = 100}), {0.5, -0.5, 0, 1, 0, 0});
  const double half = 10 * std::log10(2);
  Expect(Cheby1(graph, 1, half, {0.5}, {.output = "ba"}), {0.5, 0.5, 1, 0});
  Expect(Cheby2(graph, 1, half, {3}, {.output = "poles", .analog = true}), {-3});
  Expect(Ellip(graph, 1, half, 40, {0.5}, {.output = "gain"}), {0.5});
  Expect(Iirnotch(graph, 1, 1, 4), {0.5, 0, 0.5, 1, 0, 0});
}

}  // namespace wavekiln::released

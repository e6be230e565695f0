#include "wavekiln/ops/order.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, OrderFamily) {
  Expect(Sort(m, 0, true), {3, 4, 1, -2});
  Expect(Argsort(y), {2, 0, 1, 3});
  Expect(TopK(x, 1, {.largest = false, .result = "indices"}), {1});
  Expect(Median(x), {2});
  Expect(Quantile(m, 0.9, {.axes = {1}}, "lower"), {-2, 3});
  Expect(Searchsorted(u, y, "right"), {2, 2, 0, 4});
  Expect(Histogram(x, {.bins = 2, .range = {0, 4}, .weights = y}), {2, 3});
}

}  // namespace wavekiln::released

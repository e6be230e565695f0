#include "wavekiln/ops/layout.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Layout) {
  Expect(Transpose(Reshape(x, {-1, 2}), {1, 0}), {1, 3, -2, 4});
  Expect(SwapAxes(Squeeze(cube, 0), 0, 1), {1, 3, -2, 4});
  Expect(BroadcastTo(ExpandDims(x, 1), {4, 2}), {1, 1, -2, -2, 3, 3, 4, 4});
  Expect(Slice(x, {.axis = 0, .start = 3, .stop = 0, .step = -2}), {4, -2});
  Expect(Pad(x, {.axis = 0, .before = 1, .after = 2, .mode = "reflect"}), {-2, 1, -2, 3, 4, 3, -2});
  Expect(Frame(x, {.length = 3, .hop = 1, .axis = 0}), {1, -2, 3, -2, 3, 4});
  Expect(Roll(m, 1, 1), {-2, 1, 4, 3});
  Expect(Flip(m, {0}), {3, 4, 1, -2});
  Expect(Concat({x, y}, 0), {1, -2, 3, 4, 2, 2, -1, 4});
  Expect(FftShift(m, {1}), {-2, 1, 4, 3});
  Expect(IfftShift(x), {3, 4, 1, -2});
  Expect(Gather(x, Of<int>({3, -4}, {2}), 0), {4, 1});
}

}  // namespace wavekiln::released

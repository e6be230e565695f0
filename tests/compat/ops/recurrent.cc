#include "wavekiln/ops/recurrent.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, RecurrentFamily) {
  const Operand weights = Of<double>({0, 0, 0, 0}, {4, 1});
  Expect(Lstm(Of<double>({0, 0, 0, 0}, {1, 4}), weights, 0, 8, "cell"), {4});
  Expect(Gru(Of<double>({0, 0, 0}, {1, 3}), Of<double>({0, 0, 0}, {3, 1}), 8), {4});
}

}  // namespace wavekiln::released

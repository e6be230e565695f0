#include "wavekiln/ops/ntt.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Ntt) {
  const NttOptions options = {.modulus = 17, .root = 2, .negacyclic = true, .coset = 3};
  Expect(Ntt(u, options), {16, 4, 15, 3});
  Expect(Intt(Ntt(u, options), options), {1, 2, 3, 4});
  EXPECT_EQ(kApfloatModuli[1], 2013265921);
  Expect(NttFactor3Columns(Of<int>({1, 2, 3}, {3}),
                           {.modulus_index = 1, .inverse = false, .start_column = 0, .columns = 1}),
         {6, 1314723122, 698542796});
}

}  // namespace wavekiln::released

#include "wavekiln/ops/registration.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, RegistrationFamily) {
  Expect(Register(x, Of<double>({4, 1, -2, 3}, {4}),
                  {.dimensions = 1, .upsample = 2, .whiten = false, .window = "boxcar"}),
         {1});
}

}  // namespace wavekiln::released

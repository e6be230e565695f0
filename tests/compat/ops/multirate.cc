#include "wavekiln/ops/multirate.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Multirate) {
  Expect(Firwin(graph, 3, {1.0},
                {.window = "boxcar",
                 .pass_zero = false,
                 .scale = false,
                 .fs = 8,
                 .dtype = DType::kFloat64}),
         {-0.2250791, 0.75, -0.2250791});
  Expect(Upfirdn(y, x, 2, 3, 0), {2, 0, 5, 16});
  Expect(ResamplePoly(x, 3, 2, {.axis = 0, .window = "hann"}),
         {0.9998994, -1.421891, -1.237483, 2.999698, 4.920265, 2.437271});
  Expect(Decimate(x, 2, {.n = 2, .ftype = "fir", .axis = 0, .zero_phase = false}),
         {0.0462215, -1.630228});
  Expect(Channelize(z, 2, {.reach = 10, .window = {"kaiser", 5}}), {{0.2983983, 0.7847473},
                                                                    {2.134177, -0.6334007},
                                                                    {0.7021191, 1.216288},
                                                                    {0.8673755, 0.6334007}});
}

}  // namespace wavekiln::released

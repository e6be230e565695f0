#include "wavekiln/ops/mel.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Mel) {
  Expect(MelFilters(graph, {.rate = 800,
                            .fft_length = 8,
                            .mels = 2,
                            .fmin = 10,
                            .fmax = 390,
                            .scale = "htk",
                            .norm = "none",
                            .dtype = DType::kFloat64}),
         {0, 0.8252526, 0.3566239, 0, 0, 0, 0, 0.6433761, 0.6201187, 0});
  Expect(Mfcc(Of<double>({1, -2, 3, 4, 2, 2, -1, 4}, {8}), {.rate = 800,
                                                            .n_mfcc = 1,
                                                            .n_fft = 8,
                                                            .hop_length = 4,
                                                            .n_mels = 2,
                                                            .fmin = 10,
                                                            .fmax = 400}),
         {-18.38213, -13.74201, -13.81238});
}

}  // namespace wavekiln::released

#include "wavekiln/runtime/tune.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Tune) {
  const TensorMap inputs = {{"x", Tensor(std::vector<float>{1, -2, 3, 4})}};
  const std::vector<Trial> trials = Must(Tune(Negation(), device, inputs));
  EXPECT_TRUE(trials.empty());
  const CompileOptions options = {.sizes = {{"n", 4}}, .tune = true};
  Executable job = Must(Executable::Create(Must(PlanFor(Negation(), device, options)), device));
  ExpectNear(Must(job.Run(inputs)).at("y"), {-1, 2, -3, -4});
}

}  // namespace wavekiln::released

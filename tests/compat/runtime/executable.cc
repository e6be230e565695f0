#include "wavekiln/runtime/executable.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Executable) {
  const TensorMap inputs = {{"x", Tensor(std::vector<float>{1, -2, 3, 4})}};
  Executable job = Must(Compile(Negation(), device, {.sizes = {{"n", 4}}}));
  TensorMap outputs = Must(job.Run(inputs));
  Must(job.RunInto(inputs, outputs));
  ExpectNear(outputs.at("y"), {-1, 2, -3, -4});
  Must(job.Replay());
  EXPECT_EQ(Must(job.Profile()).size(), job.plan().steps.size());
  EXPECT_GT(job.device_bytes(), 0);

  const DeviceTensorMap results = Must(job.AllocateOutputs(stream));
  Must(job.Enqueue(stream, {}, results, inputs));
  const DeviceTensorMap again = {{"x", results.at("y")}};
  Executable in_place = Must(Executable::Create(
      Must(MakePlan(Negation(), device.info().limits, OptionsFor(again, results))), device));
  Must(in_place.Enqueue(stream, again, results));
  Expect(results.at("y"), {1, -2, 3, 4});
}

}  // namespace wavekiln::released

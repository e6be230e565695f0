// Timing the choices of a plan on the device itself.

#ifndef WAVEKILN_RUNTIME_TUNE_H_
#define WAVEKILN_RUNTIME_TUNE_H_

#include <string>
#include <vector>

#include "wavekiln/runtime/executable.h"

namespace wavekiln {

// One option for one choice, with the best that was known for the others.
struct Trial {
  std::string choice;
  std::string option;
  double seconds = 0;  // For the whole graph, with its data on the device.
  // Why it was not timed: it does not fit the device, or its results are not those of the model's
  // plan.
  absl::Status refusal = {};
  bool is_best = false;
};

// Tries the few best geometries of each kernel, and both FFT engines, and has the device remember
// the winners, in its cache too. From then on they serve the same graph at any batch and length, in
// Compile and in runs by blocks; but small jobs and large ones are tuned apart. The CPU has no
// choices to try. Inputs that are not given are seeded noise, or zeros if the graph refuses that.
absl::StatusOr<std::vector<Trial>> Tune(const Graph& graph, const Device& device,
                                        const TensorMap& inputs = {}, CompileOptions options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_TUNE_H_

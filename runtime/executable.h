// A graph that is ready to run on a device.
#ifndef WAVEKILN_RUNTIME_EXECUTABLE_H_
#define WAVEKILN_RUNTIME_EXECUTABLE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/plan.h"

namespace wavekiln {

// Owns its pipelines, its memory and its recorded commands, and keeps its device open. It does not
// refer to its Graph. Calls wait for the device, and calls from several threads take turns. No run
// compiles anything or allocates device memory.
class Executable {
 public:
  // `plan` must come from MakePlan, with limits that the device meets.
  static absl::StatusOr<Executable> Create(Plan plan, const Device& device);

  Executable(Executable&&) noexcept;
  Executable& operator=(Executable&&) noexcept;
  ~Executable();

  // The inputs must have the types that the graph was compiled for.
  absl::StatusOr<TensorMap> Run(const TensorMap& inputs);
  // The same, reusing the host memory of tensors that an earlier call left in `outputs`. After an
  // error, they are as they were.
  absl::Status RunInto(const TensorMap& inputs, TensorMap& outputs);

  // For timing, after a run: these compute again, with no transfers. Profile gives the seconds that
  // each step takes when nothing overlaps it.
  absl::Status Replay();
  absl::StatusOr<std::vector<double>> Profile();

  const Plan& plan() const;
  // The plan's arenas, and the scratch that VkFFT took. Its tables are not counted.
  int64_t device_bytes() const;

 private:
  class Impl;
  explicit Executable(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

absl::StatusOr<Executable> Compile(const Graph& graph, const Device& device,
                                   const CompileOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_EXECUTABLE_H_

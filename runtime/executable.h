// A graph that is ready to run on a device.

#ifndef WAVEKILN_RUNTIME_EXECUTABLE_H_
#define WAVEKILN_RUNTIME_EXECUTABLE_H_

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/stream.h"

namespace wavekiln {

namespace backend {
class LoadedPlan;
}

// Owns its pipelines and its scratch memory, and keeps its device open. It does not refer to its
// Graph. Any thread may use it, on any stream of its device; the calls, and their work, take turns.
// No call compiles anything, and none but the first allocates device memory.
class Executable {
 public:
  // `plan` must come from MakePlan or PlanFor, with limits that the device meets.
  static absl::StatusOr<Executable> Create(Plan plan, const Device& device);

  Executable(Executable&&) noexcept = default;
  Executable& operator=(Executable&&) noexcept = default;

  // Waits for the device. The inputs must have the types that the graph was compiled for. The CPU
  // reads them, and writes the results, in place.
  absl::StatusOr<TensorMap> Run(const TensorMap& inputs);
  // The same, reusing the host memory of tensors that an earlier call left in `outputs`. After an
  // error, they are as they were.
  absl::Status RunInto(const TensorMap& inputs, TensorMap& outputs);

  // Puts a run on the stream, from and to device tensors. Those must be dense, aligned and apart,
  // unless the graph was compiled with OptionsFor tensors that lie as these do. Outputs must not
  // share an element with each other; nothing but their elements is written. Inputs of up to 64
  // KiB, such as gains, may come from the host instead, and are read before this returns.
  absl::Status Enqueue(Stream& stream, const DeviceTensorMap& inputs,
                       const DeviceTensorMap& outputs, const TensorMap& small_inputs = {});
  // Dense tensors for that, on the device of `stream`.
  absl::StatusOr<DeviceTensorMap> AllocateOutputs(const Stream& stream) const;

  // For timing, after Run: these compute again, with no transfers. Profile gives the seconds that
  // each step takes when nothing overlaps it. The CPU keeps no copy of the inputs, and takes zeros
  // for any that are gone.
  absl::Status Replay();
  absl::StatusOr<std::vector<double>> Profile();

  const Plan& plan() const;
  // The plan's arenas, and the scratch and the tables that VkFFT took.
  int64_t device_bytes() const;

  // Internal.
  absl::Status RunWatched(const TensorMap& inputs, TensorMap& outputs,
                          std::function<absl::Status(double)> progress);
  backend::LoadedPlan& loaded() const { return *loaded_; }

 private:
  explicit Executable(std::shared_ptr<backend::LoadedPlan> loaded) : loaded_(std::move(loaded)) {}

  std::shared_ptr<backend::LoadedPlan> loaded_;
};

// The plan that Compile uses: MakePlan's, but for what tuning has found on the device.
absl::StatusOr<Plan> PlanFor(const Graph& graph, const Device& device,
                             const CompileOptions& options = {});

absl::StatusOr<Executable> Compile(const Graph& graph, const Device& device,
                                   const CompileOptions& options = {});

// `options` with the types of these inputs, and with the strides, alignment and overlap of all. An
// output may be an input, or overlap one in any way: the result is as if it did not.
CompileOptions OptionsFor(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs,
                          CompileOptions options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_EXECUTABLE_H_

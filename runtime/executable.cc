#include "wavekiln/runtime/executable.h"

#include <mutex>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/enqueuer.h"
#include "wavekiln/runtime/host_runner.h"

namespace wavekiln {
namespace {

absl::Status NotRunYet() {
  return absl::FailedPreconditionError("no inputs are on the device yet; call Run first");
}

}  // namespace

// Each member refers to those before it.
struct Executable::State {
  State(std::shared_ptr<vulkan::Context> context, Plan plan)
      : context(std::move(context)), plan(std::move(plan)) {}

  const std::shared_ptr<vulkan::Context> context;
  const Plan plan;
  std::unique_ptr<LoadedPlan> loaded;
  std::unique_ptr<Enqueuer> enqueuer;
  std::unique_ptr<HostRunner> host;  // Made by the first Run.
  std::mutex mutex;
};

absl::StatusOr<Executable> Executable::Create(Plan plan, const Device& device) {
  auto state = std::make_shared<State>(device.context(), std::move(plan));
  WK_ASSIGN_OR_RETURN(state->loaded, LoadedPlan::Create(*state->context, state->plan));
  state->enqueuer = std::make_unique<Enqueuer>(state->plan, *state->loaded);
  WK_RETURN_IF_ERROR(state->context->instance().TakeFindings());
  return Executable(std::move(state));
}

absl::StatusOr<TensorMap> Executable::Run(const TensorMap& inputs) {
  TensorMap outputs;
  WK_RETURN_IF_ERROR(RunInto(inputs, outputs));
  return outputs;
}

absl::Status Executable::RunInto(const TensorMap& inputs, TensorMap& outputs) {
  WK_RETURN_IF_ERROR(plan().signature.Check(inputs));
  if (!plan().placement.empty())
    return Invalid("the graph was compiled for a placement of device tensors; use Enqueue");
  const std::lock_guard lock(state_->mutex);
  if (state_->host == nullptr) {
    WK_ASSIGN_OR_RETURN(state_->host,
                        HostRunner::Create(*state_->context, plan(), *state_->loaded));
  }
  return state_->host->Run(inputs, outputs);
}

absl::Status Executable::Enqueue(Stream& stream, const DeviceTensorMap& inputs,
                                 const DeviceTensorMap& outputs, const TensorMap& small_inputs) {
  if (stream.device().context() != state_->context)
    return Invalid("the graph was compiled for another Device than the stream's");
  const Arguments arguments{inputs, outputs, small_inputs};
  WK_RETURN_IF_ERROR(arguments.Check(plan(), *state_->context));
  return stream.queue().Add([&](Work& work) {
    work.Keep(state_);
    const std::lock_guard lock(state_->mutex);
    return state_->enqueuer->Record(arguments, work);
  });
}

absl::StatusOr<DeviceTensorMap> Executable::AllocateOutputs(const Stream& stream) const {
  DeviceTensorMap outputs;
  for (const auto& [name, type] : plan().signature.outputs) {
    WK_ASSIGN_OR_RETURN(outputs[name], DeviceTensor::Allocate(stream.device(), type));
  }
  return outputs;
}

absl::Status Executable::Replay() {
  const std::lock_guard lock(state_->mutex);
  return state_->host != nullptr ? state_->host->Replay() : NotRunYet();
}

absl::StatusOr<std::vector<double>> Executable::Profile() {
  const std::lock_guard lock(state_->mutex);
  if (state_->host == nullptr) return NotRunYet();
  return state_->host->Profile();
}

const Plan& Executable::plan() const { return state_->plan; }

int64_t Executable::device_bytes() const {
  return plan().device_bytes() + state_->loaded->library_bytes();
}

absl::StatusOr<Executable> Compile(const Graph& graph, const Device& device,
                                   const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(Plan plan, MakePlan(graph, device.info().limits, options));
  return Executable::Create(std::move(plan), device);
}

CompileOptions OptionsFor(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs,
                          CompileOptions options) {
  for (const auto& [name, tensor] : inputs) options.inputs.insert_or_assign(name, tensor.type());
  options.placement = PlacementOf(inputs, outputs);
  return options;
}

}  // namespace wavekiln

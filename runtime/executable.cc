#include "wavekiln/runtime/executable.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/arguments.h"
#include "wavekiln/runtime/backends.h"
#include "wavekiln/runtime/tune.h"

namespace wavekiln {

absl::StatusOr<Executable> Executable::Create(Plan plan, const Device& device) {
  if (plan.backend != device.info().limits.backend) {
    return Invalid("the plan is for another back end than that of ", device.info().name,
                   "; make it with the limits of that device");
  }
  WK_ASSIGN_OR_RETURN(auto loaded, device.backend().Load(std::move(plan)));
  return Executable(std::move(loaded));
}

absl::StatusOr<TensorMap> Executable::Run(const TensorMap& inputs) {
  TensorMap outputs;
  WK_RETURN_IF_ERROR(RunInto(inputs, outputs));
  return outputs;
}

absl::Status Executable::RunInto(const TensorMap& inputs, TensorMap& outputs) {
  return RunWatched(inputs, outputs, nullptr);
}

absl::Status Executable::RunWatched(const TensorMap& inputs, TensorMap& outputs,
                                    std::function<absl::Status(double)> progress) {
  WK_RETURN_IF_ERROR(plan().signature.Check(inputs));
  if (!plan().placement.empty())
    return Invalid("the graph was compiled for a placement of device tensors; use Enqueue");
  backend::HostPorts ports = {{}, {}, std::move(progress)};
  for (const Plan::Port& port : plan().inputs)
    ports.inputs.push_back(inputs.at(port.name).storage());

  // A device that works in place has written its results by the time that a check fails.
  const bool may_reuse = plan().checks.empty() || !loaded_->device().shares_host_memory();
  TensorMap fresh;
  for (const auto& [name, type] : plan().signature.outputs) {
    const auto earlier = outputs.find(name);
    if (!may_reuse || earlier == outputs.end() || earlier->second.type() != type ||
        earlier->second.storage().use_count() > 1)
      fresh.emplace(name, Tensor::Uninitialized(type));
  }
  for (const Plan::Port& port : plan().outputs)
    ports.outputs.push_back(
        (fresh.contains(port.name) ? fresh : outputs).at(port.name).storage().get());
  WK_RETURN_IF_ERROR(loaded_->Run(ports));
  for (auto& [name, tensor] : fresh) outputs.insert_or_assign(name, std::move(tensor));
  return absl::OkStatus();
}

absl::Status Executable::Enqueue(Stream& stream, const DeviceTensorMap& inputs,
                                 const DeviceTensorMap& outputs, const TensorMap& small_inputs) {
  if (&stream.device().backend() != &loaded_->device())
    return Invalid("the graph was compiled for another Device than the stream's");
  WK_ASSIGN_OR_RETURN(const auto ports, CheckedPorts(*loaded_, inputs, outputs, small_inputs));
  return loaded_->Enqueue(stream.queue(), ports);
}

absl::StatusOr<DeviceTensorMap> Executable::AllocateOutputs(const Stream& stream) const {
  DeviceTensorMap outputs;
  for (const auto& [name, type] : plan().signature.outputs) {
    WK_ASSIGN_OR_RETURN(outputs[name], DeviceTensor::Allocate(stream.device(), type));
  }
  return outputs;
}

absl::Status Executable::Replay() { return loaded_->Replay(); }
absl::StatusOr<std::vector<double>> Executable::Profile() { return loaded_->Profile(); }
const Plan& Executable::plan() const { return loaded_->plan(); }

int64_t Executable::device_bytes() const {
  return plan().device_bytes() + loaded_->library_bytes();
}

absl::StatusOr<Plan> PlanFor(const Graph& graph, const Device& device,
                             const CompileOptions& options) {
  if (options.tune) WK_RETURN_IF_ERROR(Tune(graph, device, {}, options).status());
  WK_ASSIGN_OR_RETURN(const Program program, ProgramOf(graph, options));
  Choices choices(RecallOf(device.backend()));
  return PlanProgram(program, device.info().limits, options.fuse, options.placement, choices);
}

absl::StatusOr<Executable> Compile(const Graph& graph, const Device& device,
                                   const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(Plan plan, PlanFor(graph, device, options));
  return Executable::Create(std::move(plan), device);
}

CompileOptions OptionsFor(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs,
                          CompileOptions options) {
  for (const auto& [name, tensor] : inputs) options.inputs.insert_or_assign(name, tensor.type());
  options.placement = PlacementOf(inputs, outputs);
  return options;
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/block_runner.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"

namespace wavekiln {

absl::StatusOr<BlockRunner::Compiled*> BlockRunner::Find(const Program& program) {
  Work work = {program};
  if (Compiled* found = compiled_.Find(work)) return found;

  WK_ASSIGN_OR_RETURN(Plan plan, PlanWithin(program, budget_));
  const auto held = [&] {
    int64_t bytes = 0;
    for (const auto& entry : compiled_.entries()) bytes += entry.second.executable.device_bytes();
    return bytes;
  };
  // A library's scratch is known only once it has been taken.
  const bool may_grow = std::ranges::any_of(plan.steps, [](const Plan::Step& step) {
    return std::holds_alternative<Plan::LibraryFft>(step.work);
  });
  while (
      !compiled_.entries().empty() &&
      (held() + plan.device_bytes() * (may_grow ? 3 : 1) > budget_.bytes || compiled_.is_full())) {
    WK_RETURN_IF_ERROR(stream_.Synchronize());
    compiled_.DropOldest();
  }
  WK_ASSIGN_OR_RETURN(Executable executable, Executable::Create(std::move(plan), stream_.device()));
  Compiled& compiled = compiled_.Add(std::move(work), {std::move(executable)});
  peak_bytes_ = std::max(peak_bytes_, held());
  return &compiled;
}

absl::StatusOr<DeviceTensor> BlockRunner::StandIn(const Tensor& host, const std::string& name,
                                                  DeviceTensorMap& kept) const {
  const Device& device = stream_.device();
  if (device.backend().shares_host_memory())
    return DeviceTensor::Borrow(device, host.storage().get(), host.type());
  if (!kept.contains(name)) {
    WK_ASSIGN_OR_RETURN(DeviceTensor tensor, DeviceTensor::Allocate(device, host.type()));
    kept.emplace(name, std::move(tensor));
  }
  return kept.at(name);
}

absl::StatusOr<TensorMap> BlockRunner::Enqueue(const Block& block, const TensorMap& inputs,
                                               DeviceTensorMap& carried) {
  WK_ASSIGN_OR_RETURN(Compiled * compiled, Find(block.program));
  DeviceTensorMap sources;
  for (const auto& [name, key] : block.seeds) sources[name] = carried.at(key);
  for (const TensorMap* tensors : {&inputs, &block.tables}) {
    for (const auto& [name, tensor] : *tensors) {
      WK_ASSIGN_OR_RETURN(sources[name], StandIn(tensor, name, compiled->inputs));
      if (compiled->inputs.contains(name))
        WK_RETURN_IF_ERROR(stream_.Upload(tensor, sources[name]));
    }
  }
  DeviceTensorMap targets;
  TensorMap results;
  for (const auto& [name, type] : block.program.signature.outputs) {
    // Carries get new memory, since the seeds that they replace are still being read.
    const bool is_carry = block.carries.contains(name);
    if (!is_carry) results.emplace(name, Tensor::Uninitialized(type));
    WK_ASSIGN_OR_RETURN(targets[name], is_carry
                                           ? DeviceTensor::Allocate(stream_.device(), type)
                                           : StandIn(results.at(name), name, compiled->outputs));
  }
  WK_RETURN_IF_ERROR(compiled->executable.Enqueue(stream_, sources, targets));
  for (const auto& [name, key] : block.carries) carried[key] = targets.at(name);

  for (const auto& [name, tensor] : compiled->outputs) {
    if (absl::Status status = stream_.Download(tensor, results.at(name).mutable_bytes().data(), 0);
        !status.ok()) {
      Abandon();
      return status;
    }
  }
  return results;
}

absl::Status BlockRunner::Start(const Block& block, const TensorMap& inputs,
                                DeviceTensorMap& carried, Consumer consumer) {
  WK_ASSIGN_OR_RETURN(TensorMap results, Enqueue(block, inputs, carried));
  WK_ASSIGN_OR_RETURN(Event done, stream_.RecordEvent());
  started_.push_back({std::move(done), std::move(results), std::move(consumer)});
  return started_.size() > 1 ? HandOver() : absl::OkStatus();
}

absl::Status BlockRunner::HandOver() {
  WK_RETURN_IF_ERROR(started_.front().done.Synchronize());
  WK_RETURN_IF_ERROR(AwaitConsumer());
  consuming_ = std::async(std::launch::async, std::move(started_.front().consumer),
                          std::move(started_.front().results));
  started_.pop_front();
  return absl::OkStatus();
}

absl::Status BlockRunner::Drain() {
  while (!started_.empty()) WK_RETURN_IF_ERROR(HandOver());
  return AwaitConsumer();
}

absl::Status BlockRunner::Release() {
  WK_RETURN_IF_ERROR(Drain());
  compiled_.Clear();
  return stream_.Synchronize();
}

void BlockRunner::Abandon() {
  stream_.Synchronize().IgnoreError();
  AwaitConsumer().IgnoreError();
  started_.clear();
}

}  // namespace wavekiln

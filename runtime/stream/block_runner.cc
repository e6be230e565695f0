#include "wavekiln/runtime/stream/block_runner.h"

#include "wavekiln/graph/status.h"

namespace wavekiln {

absl::StatusOr<BlockRunner::Compiled*> BlockRunner::Find(const Program& program) {
  constexpr size_t kMostCompiled = 64;
  const auto found = std::ranges::find_if(
      compiled_, [&](const Compiled& c) { return HaveSameWork(c.program, program); });
  if (found != compiled_.end()) {
    compiled_.splice(compiled_.begin(), compiled_, found);
    return &compiled_.front();
  }

  WK_ASSIGN_OR_RETURN(Plan plan, PlanWithin(program, budget_));
  const auto held = [&] {
    int64_t bytes = 0;
    for (const Compiled& c : compiled_) bytes += c.executable.device_bytes();
    return bytes;
  };
  // VkFFT's scratch is known only once it has been taken.
  const bool may_grow = std::ranges::count(plan.steps, "vkfft", &Plan::Step::kind) > 0;
  while (!compiled_.empty() && (held() + plan.device_bytes() * (may_grow ? 3 : 1) > budget_.bytes ||
                                compiled_.size() == kMostCompiled)) {
    WK_RETURN_IF_ERROR(stream_.Synchronize());
    compiled_.pop_back();
  }
  WK_ASSIGN_OR_RETURN(Executable executable, Executable::Create(std::move(plan), stream_.device()));
  compiled_.push_front({program, std::move(executable)});
  peak_bytes_ = std::max(peak_bytes_, held());
  return &compiled_.front();
}

absl::StatusOr<TensorMap> BlockRunner::Enqueue(const Block& block, const TensorMap& inputs,
                                               DeviceTensorMap& carried) {
  WK_ASSIGN_OR_RETURN(Compiled * compiled, Find(block.program));
  const auto own = [&](DeviceTensorMap& tensors, const std::string& name,
                       const TensorType& type) -> absl::StatusOr<DeviceTensor> {
    if (!tensors.contains(name)) {
      WK_ASSIGN_OR_RETURN(DeviceTensor tensor, DeviceTensor::Allocate(stream_.device(), type));
      tensors.emplace(name, std::move(tensor));
    }
    return tensors.at(name);
  };

  DeviceTensorMap sources;
  for (const auto& [name, key] : block.seeds) sources[name] = carried.at(key);
  for (const TensorMap* tensors : {&inputs, &block.tables}) {
    for (const auto& [name, tensor] : *tensors) {
      WK_ASSIGN_OR_RETURN(sources[name], own(compiled->inputs, name, tensor.type()));
      WK_RETURN_IF_ERROR(stream_.Upload(tensor, sources[name]));
    }
  }
  // Carries get new memory, since the seeds that they replace are still being read.
  DeviceTensorMap targets;
  for (const auto& [name, type] : block.program.signature.outputs) {
    WK_ASSIGN_OR_RETURN(targets[name], block.carries.contains(name)
                                           ? DeviceTensor::Allocate(stream_.device(), type)
                                           : own(compiled->outputs, name, type));
  }
  WK_RETURN_IF_ERROR(compiled->executable.Enqueue(stream_, sources, targets));
  for (const auto& [name, key] : block.carries) carried[key] = targets.at(name);

  TensorMap results;
  for (const auto& [name, tensor] : compiled->outputs) {
    Tensor& result = results.emplace(name, tensor.type()).first->second;
    if (absl::Status status = stream_.Download(tensor, result.mutable_bytes().data(), 0);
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
  compiled_.clear();
  return stream_.Synchronize();
}

void BlockRunner::Abandon() {
  stream_.Synchronize().IgnoreError();
  AwaitConsumer().IgnoreError();
  started_.clear();
}

}  // namespace wavekiln

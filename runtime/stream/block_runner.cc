#include "wavekiln/runtime/stream/block_runner.h"

#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"

namespace wavekiln {

absl::StatusOr<BlockRunner::Compiled*> BlockRunner::Find(const Program& program) {
  if (Compiled* found = compiled_.Find(program)) return found;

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
    spares_.clear();
  }
  WK_ASSIGN_OR_RETURN(Executable executable, Executable::Create(std::move(plan), stream_.device()));
  Compiled& compiled = compiled_.Add({program}, {std::move(executable)});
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

absl::StatusOr<DeviceTensor> BlockRunner::TakeSpare(const std::string& key,
                                                    const TensorType& type) {
  for (auto [spare, end] = spares_.equal_range(key); spare != end; ++spare) {
    if (spare->second.type() == type) return std::move(spares_.extract(spare).mapped());
  }
  return DeviceTensor::Allocate(stream_.device(), type);
}

// Each is run once on zeros, since a driver may put off some of its compiling until then.
absl::Status BlockRunner::Prepare(const std::vector<Block>& blocks) {
  // Two blocks may be under way at once.
  constexpr int kUnderWay = 2;
  std::multimap<std::string, DeviceTensor> spares;
  std::array<std::multiset<int64_t>, 2> staged;  // The sizes of uploads, and of downloads.
  for (const Block& block : blocks) {
    const Signature& signature = block.program.signature;
    std::array<std::multiset<int64_t>, 2> own;
    TensorMap inputs;
    DeviceTensorMap carried;
    for (const auto& [name, type] : signature.inputs) {
      if (block.reads.contains(name)) inputs.emplace(name, type);
      if (block.seeds.contains(name)) {
        WK_ASSIGN_OR_RETURN(carried[block.seeds.at(name)], stream_.Upload(Tensor(type)));
      }
      for (int i = 0; i < kUnderWay && !block.seeds.contains(name); ++i)
        own[0].insert(type.bytes());
    }
    WK_ASSIGN_OR_RETURN(const TensorMap results, Enqueue(block, inputs, carried));
    WK_RETURN_IF_ERROR(stream_.Synchronize());
    for (const auto& [name, type] : signature.outputs) {
      for (int i = 0; i < kUnderWay; ++i) {
        if (!block.carries.contains(name)) {
          own[1].insert(type.bytes());
          continue;
        }
        WK_ASSIGN_OR_RETURN(DeviceTensor spare, DeviceTensor::Allocate(stream_.device(), type));
        spares.emplace(block.carries.at(name), std::move(spare));
      }
    }
    for (const int way : {0, 1}) {
      std::multiset<int64_t> both;
      std::ranges::set_union(staged[way], own[way], std::inserter(both, both.end()));
      staged[way] = std::move(both);
    }
  }
  spares_.merge(spares);
  return stream_.queue().Reserve({staged[0].begin(), staged[0].end()},
                                 {staged[1].begin(), staged[1].end()});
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
    // Carries get other memory, since the seeds that they replace are still being read.
    const bool is_carry = block.carries.contains(name);
    if (!is_carry) results.emplace(name, Tensor::Uninitialized(type));
    WK_ASSIGN_OR_RETURN(targets[name], is_carry
                                           ? TakeSpare(block.carries.at(name), type)
                                           : StandIn(results.at(name), name, compiled->outputs));
  }
  WK_RETURN_IF_ERROR(compiled->executable.Enqueue(stream_, sources, targets));
  for (const auto& [name, key] : block.carries) {
    if (carried.contains(key)) spares_.emplace(key, carried.at(key));
    carried[key] = targets.at(name);
  }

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

absl::StatusOr<TensorMap> BlockRunner::Compute(const Block& block, const TensorMap& inputs,
                                               DeviceTensorMap& carried) {
  absl::StatusOr<TensorMap> results = Enqueue(block, inputs, carried);
  WK_RETURN_IF_ERROR(stream_.Synchronize());
  return results;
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
  WK_RETURN_IF_ERROR(AwaitConsumer());
  for (; !started_.empty(); started_.pop_front()) {
    WK_RETURN_IF_ERROR(started_.front().done.Synchronize());
    WK_RETURN_IF_ERROR(started_.front().consumer(started_.front().results));
  }
  return absl::OkStatus();
}

absl::Status BlockRunner::Release() {
  WK_RETURN_IF_ERROR(Drain());
  compiled_.Clear();
  spares_.clear();
  return stream_.Synchronize();
}

void BlockRunner::Abandon() {
  stream_.Synchronize().IgnoreError();
  AwaitConsumer().IgnoreError();
  started_.clear();
}

}  // namespace wavekiln

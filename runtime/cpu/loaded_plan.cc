#include "wavekiln/runtime/cpu/loaded_plan.h"

#include <chrono>
#include <cstring>
#include <mutex>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/cpu/kernel.h"
#include "wavekiln/runtime/cpu/queue.h"
#include "wavekiln/runtime/cpu/steps.h"

namespace wavekiln::cpu {
namespace {

class LoadedPlan final : public backend::LoadedPlan {
 public:
  using backend::LoadedPlan::LoadedPlan;

  // The arenas of inputs and outputs are the caller's.
  absl::Status AllocateScratch() {
    std::set<int> ports;
    for (const Plan::Port& output : plan().outputs) ports.insert(output.region.arena);
    for (int arena = 0; arena < std::ssize(plan().arenas); ++arena) {
      if (!plan().arenas[arena].is_written || ports.contains(arena)) continue;
      WK_ASSIGN_OR_RETURN(scratch_[arena], cpu_.AllocateBytes(plan().arenas[arena].bytes));
      addresses_.Place(arena, scratch_[arena].get());
    }
    return absl::OkStatus();
  }

  absl::Status Run(const backend::HostPorts& ports) override {
    const std::lock_guard lock(mutex_);
    last_inputs_.emplace(ports.inputs.begin(), ports.inputs.end());
    for (size_t i = 0; cpu_.validates() && i < ports.outputs.size(); ++i)
      Poison(ports.outputs[i], plan().outputs[i].region.bytes);
    return Compute(ports);
  }

  absl::Status Enqueue(backend::Queue& queue, const backend::DevicePorts& given) override {
    backend::HostPorts ports;
    for (const Plan::Port& port : plan().inputs) {
      const auto small = given.small_inputs.find(port.name);
      ports.inputs.push_back(small != given.small_inputs.end()
                                 ? small->second.storage()
                                 : HostBuffer::At(given.inputs.at(port.name)));
    }
    for (const Plan::Port& port : plan().outputs)
      ports.outputs.push_back(HostBuffer::At(given.outputs.at(port.name)).get());
    static_cast<Queue&>(queue).Do([&] {
      const std::lock_guard lock(mutex_);
      return Compute(ports);
    });
    return absl::OkStatus();
  }

  absl::Status Replay() override { return Profile().status(); }

  absl::StatusOr<std::vector<double>> Profile() override {
    using Clock = std::chrono::steady_clock;
    const std::lock_guard lock(mutex_);
    if (!last_inputs_) return NotRunYet();
    backend::HostPorts ports;
    for (size_t i = 0; const auto& input : *last_inputs_) {
      const Plan::Region& region = plan().inputs[i++].region;
      const std::shared_ptr<const std::byte> kept = input.lock();
      ports.inputs.push_back(kept != nullptr ? kept : StandIn(region));
    }
    for (const Plan::Port& port : plan().outputs)
      ports.outputs.push_back(StandIn(port.region).get());
    Bind(ports);
    std::vector<double> seconds;
    for (const Plan::Step& step : plan().steps) {
      const Clock::time_point start = Clock::now();
      RunStep(step, addresses_, cpu_.loops(), cpu_.threads());
      seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    return seconds;
  }

  int64_t library_bytes() const override { return 0; }

 private:
  const std::shared_ptr<std::byte>& StandIn(const Plan::Region& region) {
    return stand_ins_.try_emplace(region.arena, TensorType{DType::kUint8, {region.bytes}})
        .first->second.storage();
  }

  void Bind(const backend::HostPorts& ports) {
    for (size_t i = 0; i < ports.inputs.size(); ++i)
      addresses_.Place(plan().inputs[i].region.arena, ports.inputs[i].get());
    for (size_t i = 0; i < ports.outputs.size(); ++i) {
      const int arena = plan().outputs[i].region.arena;
      if (plan().arenas[arena].is_written) addresses_.Place(arena, ports.outputs[i]);
    }
  }

  // An error is a fault in the data.
  absl::Status Compute(const backend::HostPorts& ports) {
    Bind(ports);
    for (const auto& [arena, memory] : scratch_) {
      if (cpu_.validates()) Poison(memory.get(), plan().arenas[arena].bytes);
    }
    for (double done = 0; const Plan::Step& step : plan().steps) {
      if (ports.progress)
        WK_RETURN_IF_ERROR(ports.progress(done++ / static_cast<double>(plan().steps.size())));
      RunStep(step, addresses_, cpu_.loops(), cpu_.threads());
    }
    // No step writes an output that is an input, a constant, or the same as another output.
    for (size_t i = 0; i < ports.outputs.size(); ++i) {
      const Plan::Region& region = plan().outputs[i].region;
      if (addresses_.At(region) != ports.outputs[i])
        std::memcpy(ports.outputs[i], addresses_.At(region), region.bytes);
    }
    for (const auto& [message, region] : plan().checks)
      WK_RETURN_IF_ERROR(backend::ReadCheck(message, addresses_.At(region)));
    return absl::OkStatus();
  }

  CpuDevice& cpu_ = static_cast<CpuDevice&>(device());
  std::mutex mutex_;
  Addresses addresses_{plan()};
  std::map<int, std::shared_ptr<std::byte>> scratch_;  // By arena.
  std::optional<std::vector<std::weak_ptr<const std::byte>>> last_inputs_;
  std::map<int, Tensor> stand_ins_;  // For the ports of a replay, by arena.
};

}  // namespace

absl::StatusOr<std::shared_ptr<backend::LoadedPlan>> LoadPlan(CpuDevice& device, Plan plan) {
  for (const Plan::Step& step : plan.steps) {
    if (step.on_cpu == nullptr || step.on_cpu->floats_abreast() % device.loops().vector_floats != 0)
      return Invalid("the plan was not made with the limits of this CPU");
  }
  auto loaded = std::make_shared<LoadedPlan>(device.shared_from_this(), std::move(plan));
  WK_RETURN_IF_ERROR(loaded->AllocateScratch());
  return loaded;
}

}  // namespace wavekiln::cpu

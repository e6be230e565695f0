#include "wavekiln/runtime/cpu/steps.h"

#include "wavekiln/runtime/cpu/kernel.h"

namespace wavekiln::cpu {

Addresses::Addresses(const Plan& plan) : arenas_(plan.arenas.size()) {
  for (const auto& [value, region] : plan.constants)
    constants_[{region.arena, region.offset}] = value.bytes().data();
}

std::byte* Addresses::At(const Plan::Region& region) const {
  if (arenas_[region.arena] != nullptr) return arenas_[region.arena] + region.offset;
  return const_cast<std::byte*>(constants_.at({region.arena, region.offset}));
}

void RunStep(const Plan::Step& step, const Addresses& memory, const Loops& loops, int threads) {
  absl::InlinedVector<std::byte*, 16> buffers;
  for (const Plan::Binding& binding : step.bindings) buffers.push_back(memory.At(binding.region));
  step.on_cpu->Run({loops, threads, {buffers.data(), buffers.size()}});
}

Tensor ComputeConstant(const Plan& plan) {
  Addresses memory(plan);
  std::vector<Tensor> arenas(plan.arenas.size());
  for (int i = 0; i < std::ssize(arenas); ++i) {
    if (!plan.arenas[i].is_written) continue;
    arenas[i] = Tensor::Uninitialized({DType::kUint8, {plan.arenas[i].bytes}});
    memory.Place(i, arenas[i].bytes().data());
  }
  for (const Plan::Step& step : plan.steps) RunStep(step, memory, InstructionSets().front(), 1);
  const auto& [name, region] = plan.outputs[0];
  return *arenas[region.arena].As(plan.signature.outputs.at(name));
}

}  // namespace wavekiln::cpu

#include "job.h"

#include <list>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"

namespace wavekiln::c {

absl::StatusOr<Job> Job::Create(std::shared_ptr<const Graph> graph, const Device& device,
                                const TypeMap& inputs, const Attrs& params) {
  Job job(std::move(graph), device, params);
  absl::StatusOr<Executable> whole =
      Compile(job.graph(), device, {.inputs = inputs, .params = params});
  if (absl::IsResourceExhausted(whole.status())) {
    WK_RETURN_IF_ERROR(Blockwise(job.graph(), device, {.params = params}).Plans(inputs).status());
    WK_ASSIGN_OR_RETURN(job.signature_, Infer(job.graph(), {.inputs = inputs, .params = params}));
  } else {
    WK_ASSIGN_OR_RETURN(job.executable_, std::move(whole));
    job.signature_ = job.executable_->plan().signature;
  }
  return job;
}

absl::Status Job::Run(const ElementsMap& inputs, const ElementsMap& outputs) const {
  TypeMap types;
  for (const auto& [name, elements] : inputs) types.emplace(name, elements.type());
  WK_RETURN_IF_ERROR(signature_.Check(types));
  const auto overlaps = [](const DlpackElements& own, const ElementsMap& others) {
    return std::ranges::any_of(others, [&](const auto& other) {
      return &other.second != &own && other.second.Overlaps(own);
    });
  };
  std::list<Tensor> copies;
  Addresses sources;
  for (const auto& [name, elements] : inputs) {
    const bool is_direct = elements.dense() != nullptr && !overlaps(elements, outputs);
    sources[name] =
        is_direct ? elements.dense() : copies.emplace_back(elements.Copy()).storage().get();
  }
  TensorMap staged;
  Addresses targets;
  for (const auto& [name, elements] : outputs) {
    const TensorType& type = signature_.outputs.at(name);
    if (elements.type() != type)
      return Invalid("output '", name, "' is ", ToString(type), ", not ",
                     ToString(elements.type()));
    if (elements.dense() != nullptr && overlaps(elements, outputs))
      return Invalid("output '", name, "' overlaps another");
    targets[name] = elements.dense() != nullptr
                        ? elements.dense()
                        : (staged[name] = Tensor::Uninitialized(type)).storage().get();
  }
  WK_RETURN_IF_ERROR(executable_ ? RunWhole(sources, targets) : RunInBlocks(sources, targets));
  for (const auto& [name, results] : staged) outputs.at(name).Assign(results);
  return absl::OkStatus();
}

absl::Status Job::RunWhole(const Addresses& inputs, const Addresses& outputs) const {
  backend::HostPorts ports;
  for (const Plan::Port& port : executable_->plan().inputs)
    ports.inputs.emplace_back(std::shared_ptr<void>(), inputs.at(port.name));
  for (const Plan::Port& port : executable_->plan().outputs)
    ports.outputs.push_back(outputs.at(port.name));
  return executable_->loaded().Run(ports);
}

absl::Status Job::RunInBlocks(const Addresses& inputs, const Addresses& outputs) const {
  SourceMap sources;
  for (const auto& [name, type] : signature_.inputs) {
    const auto read = [first = inputs.at(name)](int64_t offset, std::span<std::byte> bytes) {
      std::copy_n(first + offset, bytes.size(), bytes.begin());
      return absl::OkStatus();
    };
    sources.emplace(name, TensorSource::Flat(type, read));
  }
  SinkMap sinks;
  for (const auto& [name, type] : signature_.outputs)
    sinks[name].write = WriterInto(outputs.at(name), type.shape);
  return Blockwise(*graph_, device_, {.params = params_}).Run(sources, sinks);
}

}  // namespace wavekiln::c

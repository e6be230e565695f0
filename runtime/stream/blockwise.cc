#include "wavekiln/runtime/stream/blockwise.h"

#include "wavekiln/graph/host.h"
#include "wavekiln/graph/lru.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/stream/driver.h"
#include "wavekiln/runtime/stream/pattern.h"

namespace wavekiln {

struct Blockwise::State {
  // Stands for any batch, as kEndless does for any length. It leaves room for long rows.
  static constexpr int64_t kLargestBatch = 1 << 22;

  struct Key {
    TypeMap inputs;
    Attrs params;
    std::map<std::string, std::optional<int>> outputs;
    bool operator==(const Key&) const = default;
  };

  State(const Graph& graph, const std::vector<Device>& devices, BlockOptions options)
      : graph(graph),
        compiles(std::ranges::any_of(devices,
                                     [](const Device& each) { return each.backend().compiles(); })),
        driver(graph, devices, std::move(options)) {}

  absl::StatusOr<EndlessPattern> MakePattern(const TypeMap& types, const SourceMap& inputs,
                                             const SinkMap& outputs) const {
    WK_ASSIGN_OR_RETURN(Program endless, driver.ProgramFor(types, outputs));
    WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(endless, outputs));
    WK_ASSIGN_OR_RETURN(
        std::vector<Pass> passes,
        driver.planner().PassesFor(endless, Driver::SourcesOf(endless, inputs), sinks));
    return EndlessPattern{std::move(endless), std::move(passes)};
  }

  // Null, most often after a notice, if the program needs kernels of its own. Else it is aligned
  // with that.
  const EndlessPattern* PatternFor(Program& program, TypeMap types, const Varying& varying,
                                   const SourceMap& inputs, const SinkMap& outputs) {
    for (const std::string& name : varying.inputs) {
      Shape& shape = types.at(name).shape;
      if (shape.empty()) return nullptr;
      const bool is_batch = varying.axis == Varying::Axis::kFirst;
      if (is_batch && shape[0] > kLargestBatch / 2) return nullptr;
      (is_batch ? shape[0] : shape.back()) = is_batch ? kLargestBatch : kEndless;
    }
    Key key = {types, driver.options().params, {}};
    for (const auto& [name, sink] : outputs) key.outputs.emplace(name, sink.in_order_along);
    const absl::StatusOr<EndlessPattern>* pattern = patterns.Find(key);
    if (pattern == nullptr)
      pattern = &patterns.Add(std::move(key), MakePattern(types, inputs, outputs));
    if (!pattern->ok()) {
      driver.NoticeUnshared("the graph cannot run in blocks of a recording of any length");
      return nullptr;
    }
    absl::StatusOr<Program> aligned = (*pattern)->Align(program);
    if (!aligned.ok()) {
      driver.NoticeUnshared(absl::StrCat(aligned.status().message()));
      return nullptr;
    }
    program = *std::move(aligned);
    return &**pattern;
  }

  const Graph& graph;
  const bool compiles;
  Driver driver;
  Lru<Key, absl::StatusOr<EndlessPattern>> patterns{16};
};

Blockwise::Blockwise(const Graph& graph, const Device& device, BlockOptions options)
    : Blockwise(graph, device, {}, std::move(options)) {}
Blockwise::Blockwise(const Graph& graph, const Device& device, std::vector<Device> others,
                     BlockOptions options) {
  others.insert(others.begin(), device);
  state_ = std::make_unique<State>(graph, others, std::move(options));
}
Blockwise::Blockwise(Blockwise&&) noexcept = default;
Blockwise::~Blockwise() = default;

absl::Status Blockwise::Run(const SourceMap& inputs, const SinkMap& outputs,
                            const std::string& varying) {
  return RunSharing(inputs, outputs, varying.empty() ? Varying() : Varying{{varying}});
}

absl::Status Blockwise::RunSharing(const SourceMap& inputs, const SinkMap& outputs,
                                   const Varying& varying) {
  TypeMap types;
  for (const auto& [name, source] : inputs) types.emplace(name, source.type);
  for (const std::string& name : varying.inputs) {
    if (!types.contains(name)) return UnknownName("input", name, KeysOf(types));
  }
  Driver& driver = state_->driver;
  WK_ASSIGN_OR_RETURN(Program program, driver.ProgramFor(types, outputs));
  const bool shares = state_->compiles && !varying.inputs.empty();
  const EndlessPattern* pattern =
      shares ? state_->PatternFor(program, types, varying, inputs, outputs) : nullptr;
  WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(program, outputs));
  Sources sources = Driver::SourcesOf(program, inputs);
  if (pattern != nullptr && !pattern->passes.empty())
    return driver.RunPasses({std::move(program), std::move(sources), sinks, pattern->passes},
                            &pattern->endless);
  return driver.Run(program, std::move(sources), sinks);
}

absl::StatusOr<TensorMap> Blockwise::Run(const TensorMap& inputs, const std::string& varying) {
  WK_ASSIGN_OR_RETURN(const Signature signature,
                      Infer(state_->graph, {{}, TypesOf(inputs), state_->driver.options().params}));
  SourceMap sources;
  for (const auto& [name, tensor] : inputs) sources.emplace(name, TensorSource::Of(tensor));
  TensorMap results;
  SinkMap sinks;
  for (const auto& [name, type] : signature.outputs) {
    Tensor& whole = results.emplace(name, Tensor::Uninitialized(type)).first->second;
    sinks[name].write = WriterInto(whole.mutable_bytes().data(), type.shape);
  }
  WK_RETURN_IF_ERROR(Run(sources, sinks, varying));
  return results;
}

absl::StatusOr<std::vector<PassPlan>> Blockwise::Plans(const TypeMap& inputs) const {
  SourceMap sources;
  for (const auto& [name, type] : inputs) sources[name] = TensorSource::Flat(type, {});
  SinkMap outputs;
  for (const GraphData::Output& output : state_->graph.data().outputs) outputs[output.name] = {};
  const Driver& driver = state_->driver;
  WK_ASSIGN_OR_RETURN(Program program, driver.ProgramFor(inputs, outputs));
  WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(program, outputs));
  const Sources given = Driver::SourcesOf(program, sources);
  absl::StatusOr<std::vector<Pass>> passes = driver.planner().PassesFor(program, given, sinks);
  if (absl::IsResourceExhausted(passes.status())) {
    WK_ASSIGN_OR_RETURN(Itinerary itinerary, driver.planner().WithSpills(program, given, sinks));
    program = std::move(itinerary.program);
    passes = std::move(itinerary.passes);
  }
  WK_RETURN_IF_ERROR(passes.status());
  std::vector<PassPlan> plans;
  for (const Pass& pass : *passes) {
    WK_ASSIGN_OR_RETURN(Plan plan, PlanOfUsualPatch(program, pass, driver.budget()));
    plans.push_back({pass.PatchCount(), std::move(plan)});
  }
  return plans;
}

void Blockwise::set_params(Attrs params) { state_->driver.options().params = std::move(params); }
int64_t Blockwise::peak_device_bytes() const { return state_->driver.peak_bytes(); }

std::vector<int64_t> Blockwise::blocks_by_device() const { return state_->driver.crew().blocks(); }

}  // namespace wavekiln

#include "wavekiln/runtime/stream/blockwise.h"

#include <list>

#include "wavekiln/graph/host.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/driver.h"

namespace wavekiln {

struct Blockwise::State {
  // The graph for a recording with no end, which stands for every length.
  struct Pattern {
    struct Key {
      TypeMap inputs;
      Attrs params;
      std::map<std::string, std::optional<int>> outputs;
      bool operator==(const Key&) const = default;
    };

    // Whether the program has the same nodes, and the values of each pass still have one shape.
    bool Suits(const Program& actual) const {
      const auto alike = [](const Program::Node& a, const Program::Node& b) {
        return a.inputs == b.inputs && a.primitive.index() == b.primitive.index() &&
               a.type.dtype == b.type.dtype && a.type.rank() == b.type.rank();
      };
      if (passes.empty() || !std::ranges::equal(endless.nodes, actual.nodes, alike) ||
          ResultsOf(endless) != ResultsOf(actual))
        return false;
      return std::ranges::all_of(passes, [&](const Pass& pass) {
        const auto has_domain = [&](ValueId id) {
          return actual[id].type.shape == DomainIn(actual, pass);
        };
        return std::ranges::all_of(pass.stored, has_domain) &&
               std::ranges::all_of(pass.folds,
                                   [&](ValueId id) { return has_domain(actual[id].inputs[0]); });
      });
    }

    Key key;
    Program endless = {};
    std::vector<Pass> passes = {};  // None, if the graph cannot run so.
  };

  State(const Graph& graph, const Device& device, BlockOptions options)
      : graph(graph), driver(graph, device, std::move(options)) {}

  const Pattern& PatternFor(TypeMap types, const std::string& varying, const SourceMap& inputs,
                            const SinkMap& outputs) {
    constexpr size_t kMostPatterns = 16;
    types.at(varying).shape.back() = kEndless;
    Pattern::Key key = {types, driver.options().params, {}};
    for (const auto& [name, sink] : outputs) key.outputs.emplace(name, sink.in_order_along);
    if (const auto found = std::ranges::find(patterns, key, &Pattern::key); found != patterns.end())
      return *found;

    if (patterns.size() == kMostPatterns) patterns.pop_back();
    Pattern& pattern = patterns.emplace_front(Pattern{std::move(key)});
    const absl::StatusOr<Program> endless = driver.ProgramFor(types, outputs);
    const absl::StatusOr<Sinks> sinks =
        endless.ok() ? Driver::SinksOf(*endless, outputs) : endless.status();
    if (!sinks.ok()) return pattern;
    pattern.endless = *endless;
    pattern.passes = driver.PassesFor(*endless, Driver::SourcesOf(*endless, inputs), *sinks)
                         .value_or(std::vector<Pass>());
    return pattern;
  }

  const Graph& graph;
  Driver driver;
  std::list<Pattern> patterns;
};

Blockwise::Blockwise(const Graph& graph, const Device& device, BlockOptions options)
    : state_(std::make_unique<State>(graph, device, std::move(options))) {}
Blockwise::Blockwise(Blockwise&&) noexcept = default;
Blockwise::~Blockwise() = default;

absl::Status Blockwise::Run(const SourceMap& inputs, const SinkMap& outputs,
                            const std::string& varying) {
  TypeMap types;
  for (const auto& [name, source] : inputs) types.emplace(name, source.type);
  if (!varying.empty() && !types.contains(varying))
    return UnknownName("input", varying, KeysOf(types));
  Driver& driver = state_->driver;
  WK_ASSIGN_OR_RETURN(const Program program, driver.ProgramFor(types, outputs));
  WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(program, outputs));
  Sources sources = Driver::SourcesOf(program, inputs);
  if (!varying.empty() && types.at(varying).rank() > 0) {
    const State::Pattern& pattern = state_->PatternFor(types, varying, inputs, outputs);
    if (pattern.Suits(program))
      return driver.RunPasses(program, &pattern.endless, pattern.passes, std::move(sources), sinks);
  }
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
    Tensor& whole = results.emplace(name, type).first->second;
    sinks[name].write = [&whole](const Region& region, const Tensor& block) {
      CopyOverlap(block, region, whole, Region::Whole(whole.shape()));
      return absl::OkStatus();
    };
  }
  WK_RETURN_IF_ERROR(Run(sources, sinks, varying));
  return results;
}

absl::StatusOr<std::vector<PassPlan>> Blockwise::Plans(const TypeMap& inputs) const {
  SourceMap sources;
  for (const auto& [name, type] : inputs) sources[name].type = type;
  SinkMap outputs;
  for (const GraphData::Output& output : state_->graph.data().outputs) outputs[output.name] = {};
  Driver& driver = state_->driver;
  WK_ASSIGN_OR_RETURN(const Program program, driver.ProgramFor(inputs, outputs));
  WK_ASSIGN_OR_RETURN(const Sinks sinks, Driver::SinksOf(program, outputs));
  WK_ASSIGN_OR_RETURN(const std::vector<Pass> passes,
                      driver.PassesFor(program, Driver::SourcesOf(program, sources), sinks));
  std::vector<PassPlan> plans;
  for (const Pass& pass : passes) {
    WK_ASSIGN_OR_RETURN(Plan plan, PlanOfUsualTile(program, pass, driver.runner().budget()));
    plans.push_back({pass.TileCount(), std::move(plan)});
  }
  return plans;
}

void Blockwise::set_params(Attrs params) { state_->driver.options().params = std::move(params); }
int64_t Blockwise::peak_device_bytes() const { return state_->driver.peak_bytes(); }

}  // namespace wavekiln

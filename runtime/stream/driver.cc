#include "wavekiln/runtime/stream/driver.h"

#include <cmath>

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// Enough work to keep the device busy. Larger blocks would only take more of the host's memory.
int64_t UsualBytes(const DeviceInfo& device) {
  return int64_t{device.is_software() ? 32 : 256} << 20;
}

// The next size that FormatBytes prints exactly.
int64_t RoundSize(int64_t bytes) {
  int64_t unit = 1024;
  while (bytes >= 1024 * unit) unit *= 1024;
  const int64_t step = bytes < 10 * unit ? unit / 4 : unit;
  return CeilDiv(bytes, step) * step;
}

void AddSink(Sinks& sinks, ValueId id, const TensorSink& sink) {
  const auto [entry, is_new] = sinks.emplace(id, sink);
  if (is_new) return;
  if (sink.in_order_along) entry->second.in_order_along = sink.in_order_along;
  entry->second.write = [first = entry->second.write, second = sink.write](const Region& region,
                                                                           const Tensor& block) {
    WK_RETURN_IF_ERROR(first(region, block));
    return second(region, block);
  };
}

// The program that computes just these values from those that can be read, all of them whole.
Program Between(const Program& program, const Sources& sources, const Sinks& sinks) {
  Program part = program;
  part.signature = {};
  part.outputs.clear();
  part.checks.clear();
  for (const auto& entry : sources)
    part.nodes[entry.first] = {
        prim::Input{absl::StrCat(entry.first)}, {}, entry.second.type, program[entry.first].origin};
  for (const auto& entry : sinks) {
    part.outputs.push_back({absl::StrCat(entry.first), entry.first});
    part.signature.outputs.emplace(absl::StrCat(entry.first), program[entry.first].type);
  }
  part = RemoveDeadNodes(part);
  for (const Program::Node& node : part.nodes) {
    if (const auto* input = node.as<prim::Input>())
      part.signature.inputs.emplace(input->name, node.type);
  }
  return part;
}

}  // namespace

Driver::Driver(const Graph& graph, const Device& device, BlockOptions options)
    : graph_(graph),
      device_(device),
      options_(std::move(options)),
      runner_(device, {device.info().limits, options_.fuse,
                       options_.memory.value_or(device.info().memory_bytes / 2),
                       RecallOf(device.backend())}) {}

absl::StatusOr<Program> Driver::ProgramFor(const TypeMap& inputs, const SinkMap& outputs,
                                           const Liveness& live) const {
  if (outputs.empty()) return Invalid("no output has a sink");
  Bindings bindings = {{}, inputs, options_.params, KeysOf(outputs)};
  for (const std::string& param : live.controls) bindings.inputs.erase(ControlInput(param));
  WK_ASSIGN_OR_RETURN(Program program, Lower(graph_, bindings, live));
  WK_RETURN_IF_ERROR(program.signature.Check(inputs));
  return Optimize(std::move(program));
}

Sources Driver::SourcesOf(const Program& program, const SourceMap& inputs) {
  Sources sources;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (const auto* input = program[id].as<prim::Input>())
      sources.emplace(id, inputs.at(input->name));
  }
  return sources;
}

absl::StatusOr<Sinks> Driver::SinksOf(const Program& program, const SinkMap& outputs) {
  Sinks sinks;
  for (const auto& [message, id] : program.checks) {
    AddSink(sinks, id, {[message = message](const Region&, const Tensor& failed) {
              return failed.values<int32_t>()[0] == 0 ? absl::OkStatus() : Invalid(message);
            }});
  }
  for (const auto& [name, id] : program.outputs) {
    const TensorSink& sink = outputs.at(name);
    if (sink.in_order_along &&
        (sink.in_order_along < 0 || sink.in_order_along >= program[id].type.rank()))
      return Invalid("output '", name, "' is ", ToString(program[id].type), ", which has no axis ",
                     *sink.in_order_along);
    if (program[id].type.elements() > 0) AddSink(sinks, id, sink);
  }
  return sinks;
}

absl::StatusOr<std::vector<Pass>> Driver::PassesFor(const Program& program, const Sources& sources,
                                                    const Sinks& sinks, int64_t shares) const {
  return PassesWithin(program, sources, sinks, runner_.budget().bytes, shares, Spills::kForbidden);
}

absl::StatusOr<std::vector<Pass>> Driver::PassesWithin(const Program& program,
                                                       const Sources& sources, const Sinks& sinks,
                                                       int64_t cap, int64_t shares,
                                                       Spills spills) const {
  std::vector<bool> given(program.size());
  for (const auto& entry : sources) given[entry.first] = true;
  std::map<ValueId, std::optional<int>> results;
  for (const auto& [id, sink] : sinks) results.emplace(id, sink.in_order_along);
  Budget budget = runner_.budget();
  budget.cap = cap;
  // Some blocks cannot be small.
  for (int64_t bytes = UsualBytes(device_.info());; bytes *= 8) {
    budget.bytes = std::min(bytes, cap) / shares;
    absl::StatusOr<std::vector<Pass>> passes = PlanPasses(program, given, results, budget, spills);
    if (!absl::IsResourceExhausted(passes.status()) || bytes >= cap) return passes;
  }
}

absl::StatusOr<std::vector<Pass>> Driver::SpillingPassesFor(const Program& program,
                                                            const Sources& sources,
                                                            const Sinks& sinks) const {
  const auto within = [&](int64_t cap, Spills spills) {
    return PassesWithin(program, sources, sinks, cap, 1, spills);
  };
  absl::StatusOr<std::vector<Pass>> passes = within(runner_.budget().bytes, Spills::kAllowed);
  if (!absl::IsResourceExhausted(passes.status())) return passes;

  // Only a figure that has been seen to do is named.
  const absl::StatusOr<Plan> whole =
      PlanWithin(Between(program, sources, sinks), runner_.budget().Boundless());
  int64_t enough = RoundSize(whole.ok() ? BytesOf(*whole) : device_.info().memory_bytes);
  if (!whole.ok() && (enough <= runner_.budget().bytes || !within(enough, Spills::kAllowed).ok()))
    return PastLimit(passes.status().message(),
                     ", and no higher limit on device memory would do: ", whole.status().message());
  for (int64_t lacking = runner_.budget().bytes;;) {
    const int64_t between = RoundSize(
        std::llround(std::sqrt(static_cast<double>(lacking) * static_cast<double>(enough))));
    if (between >= enough || between <= lacking || 8 * lacking > 7 * enough) break;
    (within(between, Spills::kAllowed).ok() ? enough : lacking) = between;
  }
  return PastLimit(passes.status().message(), "; the job needs about ", FormatBytes(enough),
                   " of device memory");
}

absl::Status Driver::Run(const Program& program, Sources sources, const Sinks& sinks) {
  if (sinks.empty()) return absl::OkStatus();
  absl::StatusOr<Plan> whole = PlanWithin(Between(program, sources, sinks), runner_.budget());
  if (!whole.ok() && !absl::IsResourceExhausted(whole.status())) return whole.status();
  if (!whole.ok() || whole->device_bytes() > UsualBytes(device_.info())) {
    absl::StatusOr<std::vector<Pass>> passes = PassesFor(program, sources, sinks);
    if (!whole.ok() && absl::IsResourceExhausted(passes.status()))
      passes = SpillingPassesFor(program, sources, sinks);
    const auto is_cut = [](const Pass& pass) { return pass.PatchCount() > 1; };
    if (passes.ok() && (!whole.ok() || std::ranges::any_of(*passes, is_cut)))
      return RunPasses(program, nullptr, *passes, std::move(sources), sinks);
    if (!whole.ok()) return passes.status();
  }
  return RunWhole(program, *std::move(whole), sources, sinks);
}

absl::Status Driver::RunWhole(const Program& program, Plan plan, const Sources& sources,
                              const Sinks& sinks) {
  WK_RETURN_IF_ERROR(Report(0));
  WK_RETURN_IF_ERROR(runner_.Release());
  TensorMap inputs;
  for (const auto& [id, source] : sources) {
    if (!plan.signature.inputs.contains(absl::StrCat(id))) continue;
    WK_ASSIGN_OR_RETURN(inputs[absl::StrCat(id)], source.read(Region::Whole(source.type.shape)));
  }
  WK_ASSIGN_OR_RETURN(Executable executable, Executable::Create(std::move(plan), device_));
  whole_bytes_ = std::max(whole_bytes_, executable.device_bytes());
  WK_ASSIGN_OR_RETURN(const TensorMap results, executable.Run(inputs));
  for (const auto& [id, sink] : sinks)
    WK_RETURN_IF_ERROR(
        sink.write(Region::Whole(program[id].type.shape), results.at(absl::StrCat(id))));
  return Report(1);
}

std::vector<RegionWriter> Driver::WritersOf(const Pass& pass, const std::vector<Pass>& all,
                                            const Sinks& sinks, Spools& spools) {
  Sinks own;
  std::vector<RegionWriter> writers;
  for (const ValueId id : pass.stored) {
    if (sinks.contains(id)) AddSink(own, id, sinks.at(id));
    if (!pass.given[id] &&
        std::ranges::any_of(all, [&](const Pass& other) { return other.given[id]; })) {
      const auto spool = spools[id] = std::make_shared<Spool>();
      const std::optional<Region> kept =
          pass.kept.contains(id) ? std::optional(pass.kept.at(id)) : std::nullopt;
      AddSink(own, id, {[spool, kept](const Region& region, const Tensor& block) {
                const Region part = Overlap(region, kept.value_or(region));
                return part.elements() > 0 ? spool->Write(part, Reframed(block, region, part))
                                           : absl::OkStatus();
              }});
    }
    writers.push_back(own.at(id).write);
  }
  return writers;
}

TensorSource Driver::SourceOf(const TensorType& type, const std::shared_ptr<Spool>& spool) {
  return {type, [spool](const Region& region) { return spool->Read(region); }};
}

absl::Status Driver::RunPass(const Program& program, const Program* endless, const Pass& pass,
                             Sweep& sweep, const Sources& sources,
                             absl::FunctionRef<absl::Status(double)> report) {
  Pass own = pass;
  own.domain = DomainIn(program, pass);
  for (const int64_t count = own.PatchCount(); sweep.done() < count;) {
    WK_RETURN_IF_ERROR(report(static_cast<double>(sweep.done()) / static_cast<double>(count)));
    WK_RETURN_IF_ERROR(endless != nullptr
                           ? sweep.StepPadded(*endless, program, pass, own.domain, sources, runner_)
                           : sweep.Step(program, own, sources, runner_));
  }
  if (sweep.was_unpadded()) NoticeUnshared("the end of the recording is part of the graph's work");
  return runner_.Drain();
}

void Driver::NoticeUnshared(const std::string& reason) {
  if (options_.on_notice && noticed_.insert(reason).second)
    options_.on_notice("each new length is compiled, since " + reason);
}

absl::Status Driver::RunPasses(const Program& program, const Program* endless,
                               const std::vector<Pass>& passes, Sources sources,
                               const Sinks& sinks) {
  std::vector<double> work = {0};
  for (const Pass& pass : passes)
    work.push_back(
        work.back() +
        WeightOf(program, FindNeeds(program, pass, Region::Whole(DomainIn(program, pass)))) + 1);
  Sinks waiting = sinks;
  for (size_t i = 0; i < passes.size(); ++i) {
    Spools spools;
    Sweep sweep(program, passes[i], WritersOf(passes[i], passes, waiting, spools));
    const absl::Status status = RunPass(
        program, endless, passes[i], sweep, sources,
        [&](double share) { return Report(std::lerp(work[i], work[i + 1], share) / work.back()); });
    if (!status.ok()) {
      runner_.Abandon();
      return status;
    }
    sweep.Finish(program, passes[i], sources);
    for (const ValueId id : passes[i].stored) waiting.erase(id);
    for (const auto& [id, spool] : spools) sources[id] = SourceOf(program[id].type, spool);
  }
  return Report(1);
}

Shape DomainIn(const Program& program, const Pass& pass) {
  return program[pass.stored.empty() ? program[pass.folds[0]].inputs[0] : pass.stored[0]]
      .type.shape;
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/driver.h"

#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "wavekiln/graph/host_memory.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln {
namespace {

// What is read in order gains little from waiting in memory.
constexpr int64_t kLittleRoom = 8 << 20;

// A pass that computes nothing has no need of a device.
absl::Status Copy(const Pass& pass, const Sources& sources,
                  const std::vector<RegionWriter>& writers,
                  absl::FunctionRef<absl::Status(double)> report) {
  const int64_t count = pass.PatchCount();
  for (int64_t done = 0; done < count; ++done) {
    WK_RETURN_IF_ERROR(report(static_cast<double>(done) / static_cast<double>(count)));
    const Region patch = pass.PatchAt(done);
    for (size_t i = 0; i < writers.size(); ++i) {
      WK_ASSIGN_OR_RETURN(const Tensor block, ReadChecked(sources.at(pass.stored[i]), patch));
      WK_RETURN_IF_ERROR(writers[i](patch, block));
    }
  }
  return absl::OkStatus();
}

// Whether it has several blocks, or its one block leaves most of a source unread.
bool IsCut(const Program& program, const Pass& pass, const Sources& sources) {
  if (pass.PatchCount() != 1) return pass.PatchCount() > 1;
  const Needs needs = FindNeeds(program, pass, pass.PatchAt(0));
  return std::ranges::any_of(sources, [&](const auto& source) {
    const std::optional<Region>& part = needs.of[source.first];
    return part && 2 * part->elements() < source.second.type.elements();
  });
}

}  // namespace

Driver::Driver(const Graph& graph, const std::vector<Device>& devices, BlockOptions options)
    : graph_(graph),
      device_(devices[0]),
      options_(std::move(options)),
      crew_(devices, options_.fuse, options_.memory),
      planner_(devices, crew_.budget()) {}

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

absl::Status Driver::Run(const Program& program, Sources sources, const Sinks& sinks) {
  if (sinks.empty()) return absl::OkStatus();
  absl::StatusOr<Plan> whole = PlanWithin(Between(program, sources, sinks), crew_.first().budget());
  if (!whole.ok() && !absl::IsResourceExhausted(whole.status())) return whole.status();
  if (!whole.ok() || whole->device_bytes() > planner_.usual_bytes()) {
    absl::StatusOr<std::vector<Pass>> passes = planner_.PassesFor(program, sources, sinks);
    if (!whole.ok() && absl::IsResourceExhausted(passes.status())) {
      WK_ASSIGN_OR_RETURN(const Itinerary itinerary, planner_.WithSpills(program, sources, sinks));
      return RunPasses(itinerary);
    }
    const auto is_cut = [&](const Pass& pass) { return IsCut(program, pass, sources); };
    if (passes.ok() && (!whole.ok() || std::ranges::any_of(*passes, is_cut)))
      return RunPasses({program, std::move(sources), sinks, *std::move(passes)});
    if (!whole.ok()) return passes.status();
  }
  return RunWhole(program, *std::move(whole), sources, sinks);
}

absl::Status Driver::RunWhole(const Program& program, Plan plan, const Sources& sources,
                              const Sinks& sinks) {
  WK_RETURN_IF_ERROR(Report(0));
  WK_RETURN_IF_ERROR(crew_.first().Release());
  TensorMap inputs;
  for (const auto& [id, source] : sources) {
    if (!plan.signature.inputs.contains(absl::StrCat(id))) continue;
    WK_ASSIGN_OR_RETURN(inputs[absl::StrCat(id)], source.read(Region::Whole(source.type.shape)));
  }
  WK_ASSIGN_OR_RETURN(Executable executable, Executable::Create(std::move(plan), device_));
  whole_bytes_ = std::max(whole_bytes_, executable.device_bytes());
  const bool is_long = executable.device_bytes() > planner_.usual_bytes();
  TensorMap results;
  WK_RETURN_IF_ERROR(executable.RunWatched(inputs, results, is_long ? options_.progress : nullptr));
  for (const auto& [id, sink] : sinks)
    WK_RETURN_IF_ERROR(
        sink.write(Region::Whole(program[id].type.shape), results.at(absl::StrCat(id))));
  return Report(1);
}

absl::Status Driver::RunPass(const Program& program, const Program* endless, const Pass& pass,
                             Sweep& sweep, const Sources& sources,
                             absl::FunctionRef<absl::Status(double)> report) {
  Pass own = pass;
  own.domain = DomainIn(program, pass);
  for (const int64_t count = own.PatchCount(); sweep.done() < count;) {
    WK_RETURN_IF_ERROR(report(static_cast<double>(sweep.done()) / static_cast<double>(count)));
    WK_RETURN_IF_ERROR(endless != nullptr
                           ? sweep.StepPadded(*endless, program, pass, own.domain, sources, crew_)
                           : sweep.Step(program, own, sources, crew_));
  }
  if (sweep.was_unpadded()) NoticeUnshared("the end of the recording is part of the graph's work");
  return crew_.Drain();
}

void Driver::NoticeUnshared(const std::string& reason) {
  if (options_.on_notice && noticed_.insert(reason).second)
    options_.on_notice("each new length is compiled, since " + reason);
}

int64_t Driver::HostRoom(const Itinerary& itinerary) const {
  if (!itinerary.shuffled_bytes && !options_.host_memory) return kLittleRoom;
  // The blocks that are being read, computed and written count too.
  const int64_t block =
      itinerary.shuffled_bytes.value_or(std::min(planner_.usual_bytes(), budget().bytes));
  const int64_t usual = std::min(options_.memory.value_or(INT64_MAX), os::UsableMemory() / 4);
  return std::max<int64_t>(
      options_.host_memory.value_or(std::max(usual, 2 * block + kLittleRoom)) - 2 * block, 0);
}

absl::Status Driver::RunPasses(const Itinerary& itinerary, const Program* endless) {
  const Program& program = itinerary.program;
  const Recycling recycling;
  Keeper keeper(program, itinerary.passes, itinerary.sources, itinerary.sinks, HostRoom(itinerary));
  WK_RETURN_IF_ERROR(keeper.CheckSpace());
  std::vector<double> work = {0};
  for (const Pass& pass : itinerary.passes)
    work.push_back(work.back() + WeightOf(program, AllNeeds(program, pass)) + 1);
  for (int number = 0; const Pass& pass : itinerary.passes) {
    const auto report = [&](double share) {
      return Report(std::lerp(work[number], work[number + 1], share) / work.back());
    };
    const Sources sources = keeper.SourcesFor(number);
    WK_ASSIGN_OR_RETURN(const std::vector<RegionWriter> writers, keeper.WritersFor(number));
    const bool only_copies =
        endless == nullptr && pass.folds.empty() &&
        std::ranges::all_of(pass.stored, [&](ValueId id) { return pass.given[id]; });
    Sweep sweep(program, pass, writers);
    absl::Cleanup abandons = [this] { crew_.Abandon(); };
    WK_RETURN_IF_ERROR(only_copies ? Copy(pass, sources, writers, report)
                                   : RunPass(program, endless, pass, sweep, sources, report));
    std::move(abandons).Cancel();
    Sources folds;
    sweep.Finish(program, pass, folds);
    keeper.Finish(number++, std::move(folds));
  }
  return Report(1);
}

}  // namespace wavekiln

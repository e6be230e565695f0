#include "wavekiln/runtime/stream/itinerary.h"

#include <cmath>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/fetch.h"
#include "wavekiln/runtime/stream/long_axes.h"

namespace wavekiln {
namespace {

// The length of the runs in which columns are read grows with the block.
constexpr int64_t kLeastShuffledBytes = 128 << 20;

// The next size that FormatBytes prints exactly.
int64_t RoundSize(int64_t bytes) {
  int64_t unit = 1024;
  while (bytes >= 1024 * unit) unit *= 1024;
  const int64_t step = bytes < 10 * unit ? unit / 4 : unit;
  return CeilDiv(bytes, step) * step;
}

}  // namespace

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

Planner::Planner(const std::vector<Device>& devices, Budget budget) : budget_(std::move(budget)) {
  for (const Device& device : devices) {
    const DeviceInfo& info = device.info();
    usual_bytes_ = std::min(usual_bytes_, int64_t{info.is_software() ? 32 : 256} << 20);
    binding_bytes_ = std::min(binding_bytes_, info.limits.max_binding_bytes);
    device_bytes_ = std::min(device_bytes_, info.memory_bytes);
  }
}

absl::StatusOr<std::vector<Pass>> Planner::PassesFor(const Program& program, const Sources& sources,
                                                     const Sinks& sinks, int64_t shares) const {
  return PassesUnder(budget_.bytes, usual_bytes_, program, sources, sinks, shares, std::nullopt);
}

absl::StatusOr<std::vector<Pass>> Planner::PassesUnder(int64_t cap, int64_t bytes,
                                                       const Program& program,
                                                       const Sources& sources, const Sinks& sinks,
                                                       int64_t shares,
                                                       const std::optional<Spills>& spills) const {
  std::vector<bool> given(program.size());
  for (const auto& entry : sources) given[entry.first] = true;
  std::map<ValueId, std::optional<int>> results;
  for (const auto& [id, sink] : sinks) results.emplace(id, sink.in_order_along);
  Budget budget = budget_;
  budget.cap = cap;
  for (;; bytes *= 8) {
    budget.bytes = std::min(bytes, cap) / shares;
    absl::StatusOr<std::vector<Pass>> passes = PlanPasses(program, given, results, budget, spills);
    if (!absl::IsResourceExhausted(passes.status()) || bytes >= cap) return passes;
  }
}

absl::StatusOr<Itinerary> Planner::WithSpillsUnder(int64_t cap, const Program& part,
                                                   const Sources& sources,
                                                   const Sinks& sinks) const {
  const int64_t bytes =
      std::min({cap, binding_bytes_, std::max(usual_bytes_, kLeastShuffledBytes)});
  Shortener shortener(bytes);
  Itinerary job = {WithShortAxes(part, shortener), {}, {}};
  const Program& program = job.program;
  std::map<ValueId, bool> are_flat;
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto* input = program[id].as<prim::Input>();
    if (input == nullptr) continue;
    are_flat[id] = (job.sources[id] = sources.at(InputNumber(*input))).flat() != nullptr;
  }
  Spills spills(std::move(are_flat));
  for (const ValueId id : shortener.spilled()) spills.Add(program, id);
  for (auto& [name, id] : job.program.outputs) {
    TensorSink sink = sinks.at(std::stoi(name));
    // That saves the pass which would put it in order.
    while (!sink.in_order_along && spills.IsFetched(id) && IsReshape(program, id)) {
      const Shape& wanted = program[id].type.shape;
      id = program[id].inputs[0];
      sink.write = ReshapingWriter(program[id].type.shape, wanted, sink.write);
    }
    AddSink(job.sinks, id, sink);
  }
  if (!spills.empty()) {
    job.shuffled_bytes = bytes;
    spills.AddShared(program);
  }
  WK_ASSIGN_OR_RETURN(job.passes, PassesUnder(cap, job.shuffled_bytes.value_or(usual_bytes_),
                                              program, job.sources, job.sinks, 1, spills));
  return job;
}

absl::StatusOr<Itinerary> Planner::WithSpills(const Program& program, const Sources& sources,
                                              const Sinks& sinks) const {
  const Program part = Between(program, sources, sinks);
  const auto under = [&](int64_t cap) { return WithSpillsUnder(cap, part, sources, sinks); };
  absl::StatusOr<Itinerary> job = under(budget_.bytes);
  if (!absl::IsResourceExhausted(job.status())) return job;

  // Only a figure that has been seen to do is named.
  const absl::StatusOr<Plan> whole = PlanWithin(part, budget_.Boundless());
  int64_t enough = RoundSize(whole.ok() ? BytesOf(*whole) : device_bytes_);
  if (!whole.ok() && (enough <= budget_.bytes || !under(enough).ok()))
    return PastLimit(job.status().message(),
                     ", and no higher limit on device memory would do: ", whole.status().message());
  for (int64_t lacking = budget_.bytes;;) {
    const int64_t between = RoundSize(
        std::llround(std::sqrt(static_cast<double>(lacking) * static_cast<double>(enough))));
    if (between >= enough || between <= lacking || 8 * lacking > 7 * enough) break;
    (under(between).ok() ? enough : lacking) = between;
  }
  return PastLimit(job.status().message(), "; the job needs about ", FormatBytes(enough),
                   " of device memory");
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/spills.h"

#include <algorithm>
#include <cmath>

namespace wavekiln {
namespace {

constexpr size_t kMostTried = 64;

// A device is quicker than the host at what only puts the axes in another order.
bool SuitsFetching(const Program& program, ValueId id) {
  const auto* view = program[id].as<prim::View>();
  if (view == nullptr || view->guard) return false;
  const Coords axes = AxesOf(program[id].type.shape);
  return view->lookup || IsReshape(program, id) || !std::ranges::is_permutation(view->index, axes);
}

// Such a one has a pass of its own if that matters.
bool IsLongReduction(const Program& program, ValueId id) {
  return program[id].as<prim::Reduce>() != nullptr && Elements(FoldedShape(program, id)) > 1 << 12;
}

// Only a few values can make a patch need too much: those that compute more than is asked of them,
// views that read far apart, and those that share an input, since a patch takes all that lies
// between the parts that its readers need. Those with the most elements at stake come first.
std::vector<ValueId> Suspects(const Program& program, const Pass& pass, const Needs& needs) {
  std::vector<int> readers(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    for (const ValueId input : program[id].inputs)
      readers[input] += needs.of[id] && !pass.given[id] ? 1 : 0;
  }
  std::vector<std::pair<int64_t, ValueId>> stakes;
  for (ValueId id = 0; id < program.size(); ++id) {
    const Program::Node& node = program[id];
    if (!needs.of[id] || pass.given[id] || node.as<prim::Loop>() != nullptr ||
        (std::ranges::count(pass.stored, id) > 0 && !SuitsFetching(program, id)))
      continue;
    const int64_t own = needs.of[id]->elements();
    const bool rounds_up = RunningAxis(node) || FirstWholeAxis(program, id) < node.type.rank() ||
                           node.as<prim::Trace>() != nullptr;
    int64_t at_stake = rounds_up ? own : 0;
    for (const ValueId input : node.inputs) {
      const int64_t read = needs.of[input] ? needs.of[input]->elements() : 0;
      if (readers[input] > 1 || (node.as<prim::View>() != nullptr && read > 2 * own))
        at_stake = std::max(at_stake, read);
    }
    if (at_stake > 0) stakes.emplace_back(at_stake, id);
  }
  std::ranges::sort(stakes, std::greater());
  std::vector<ValueId> suspects(stakes.size());
  std::ranges::transform(stakes, suspects.begin(), [](const auto& stake) { return stake.second; });
  return suspects;
}

}  // namespace

void Spills::Add(const Program& program, ValueId id) {
  if (IsGiven(id)) return;
  if (!SuitsFetching(program, id)) return static_cast<void>(stored_.insert(id));
  fetched_.insert(id);
  MakeFlat(program, program[id].inputs[0]);
  if (program[id].as<prim::View>()->lookup) Add(program, program[id].inputs.back());
}

void Spills::MakeFlat(const Program& program, ValueId id) {
  const auto source = sources_.find(id);
  if (source == sources_.end() && IsReshape(program, id)) return Add(program, id);
  if (source == sources_.end() || !source->second) stored_.insert(id);
}

std::vector<double> Spills::CostsOf(const Program& program) const {
  std::vector<double> costs(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const Program::Node& node = program[id];
    if (IsGiven(id) || IsLongReduction(program, id)) {
      costs[id] = static_cast<double>(node.type.bytes());
    } else if (node.as<prim::Map>() != nullptr || node.as<prim::View>() != nullptr ||
               node.inputs.empty()) {
      for (const ValueId input : node.inputs) costs[id] += costs[input];
    } else {
      costs[id] = INFINITY;
    }
  }
  return costs;
}

void Spills::AddShared(const Program& program) {
  // Storing a value takes one write, and a read for each pass.
  constexpr double kLeastCost = 2.5;
  constexpr size_t kManyPasses = 3;
  const std::vector<double> costs = CostsOf(program);
  int64_t largest = 0;
  for (const ValueId id : stored_) largest = std::max(largest, program[id].type.bytes());
  // For each value, the first few passes that need it. Each is named by a value that it gives.
  std::vector<std::set<ValueId>> passes(program.size());
  std::map<Shape, ValueId> last_passes;
  for (const ValueId id : ResultsOf(program))
    passes[id] = {last_passes.emplace(program[id].type.shape, id).first->second};
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    const Program::Node& node = program[id];
    const bool is_costly = costs[id] > kLeastCost * static_cast<double>(node.type.bytes()) &&
                           node.type.bytes() <= largest && node.as<prim::View>() == nullptr &&
                           node.as<prim::Loop>() == nullptr;
    if (sources_.contains(id) && passes[id].size() == kManyPasses) MakeFlat(program, id);
    if (is_costly && passes[id].size() > 1) Add(program, id);
    if (!passes[id].empty() && (IsStored(id) || IsLongReduction(program, id))) passes[id] = {id};
    for (const ValueId input : node.inputs) {
      for (const ValueId pass : passes[id]) {
        if (passes[input].size() < kManyPasses) passes[input].insert(pass);
      }
    }
  }
}

bool Spills::Relieve(const Program& program, const Pass& pass, const Misfit& misfit) {
  const Needs needs = misfit.NeedsIn(program, pass);
  std::vector<ValueId> best;
  double least = WeightOf(program, needs) * 2 / 3;
  const auto consider = [&](const std::vector<ValueId>& values) {
    Pass lighter = pass;
    for (const ValueId id : values) lighter.given[id] = true;
    const double weight = WeightOf(program, misfit.NeedsIn(program, lighter));
    if (weight < least) std::tie(best, least) = std::pair(values, weight);
  };
  const std::vector<ValueId> suspects = Suspects(program, pass, needs);
  for (const ValueId id : std::span(suspects).first(std::min(suspects.size(), kMostTried)))
    consider({id});
  if (best.empty() && pass.stored.size() + pass.folds.size() > 1) {
    for (const auto* roots : {&pass.stored, &pass.folds}) {
      for (const ValueId id : *roots) {
        if (apart_.insert(id).second) return true;
      }
    }
  }
  // Where several are to blame, none of them helps alone.
  for (size_t count = 2; best.empty() && count < 2 * suspects.size(); count *= 2)
    consider({suspects.begin(),
              suspects.begin() + std::min(std::ssize(suspects), static_cast<ptrdiff_t>(count))});
  const size_t before = stored_.size() + fetched_.size();
  for (const ValueId id : best) {
    // One that has a pass may yet be fetched for it.
    const bool was_stored = stored_.erase(id) > 0;
    Add(program, id);
    if (was_stored) stored_.insert(id);
  }
  return stored_.size() + fetched_.size() > before;
}

}  // namespace wavekiln

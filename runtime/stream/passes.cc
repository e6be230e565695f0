#include "wavekiln/runtime/stream/passes.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {
namespace {

// A reduction with results that each need more than this share of the budget gets its own pass.
constexpr double kMostShare = 1.0 / 8;
constexpr size_t kMostSpills = 64;

// The value whose reading, in place of computing, would lighten the patch most, if by much. Only a
// few can: those that compute more than is asked of them, and those that share an input, since a
// patch takes all that lies between the parts that its readers need.
std::optional<ValueId> ValueToSpill(const Program& program, Pass pass, const Misfit& misfit) {
  const Needs needs = misfit.NeedsIn(program, pass);
  std::vector<int> readers(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    for (const ValueId input : program[id].inputs)
      readers[input] += needs.of[id] && !pass.given[id] ? 1 : 0;
  }
  std::vector<std::pair<int64_t, ValueId>> suspects;  // With the elements that each may save.
  for (ValueId id = 0; id < program.size(); ++id) {
    if (!needs.of[id] || pass.given[id] || std::ranges::count(pass.stored, id) > 0 ||
        program[id].as<prim::Loop>() != nullptr)
      continue;
    const bool rounds_up = RunningAxis(program[id]) || program[id].as<prim::Fft>() != nullptr ||
                           program[id].as<prim::Trace>() != nullptr || program[id].is_shuffle();
    int64_t at_stake = rounds_up ? needs.of[id]->elements() : 0;
    for (const ValueId input : program[id].inputs) {
      if (readers[input] > 1 && needs.of[input])
        at_stake = std::max(at_stake, needs.of[input]->elements());
    }
    if (at_stake > 0) suspects.emplace_back(at_stake, id);
  }
  std::ranges::sort(suspects, std::greater());
  suspects.resize(std::min(suspects.size(), kMostSpills));

  std::optional<ValueId> best;
  double least = WeightOf(program, needs) * 2 / 3;
  for (const auto& [at_stake, id] : suspects) {
    pass.given[id] = true;
    const double weight = WeightOf(program, misfit.NeedsIn(program, pass));
    pass.given[id] = false;
    if (weight < least) std::tie(best, least) = std::pair(id, weight);
  }
  return best;
}

class PassPlanner {
 public:
  PassPlanner(const Program& program, const std::vector<bool>& given, const Budget& budget)
      : program_(program), budget_(budget), given_(given), levels_(program.size()) {}

  // Their patches are not yet chosen.
  absl::StatusOr<std::vector<Pass>> Plan(std::map<ValueId, std::optional<int>> results,
                                         const std::set<ValueId>& spilled) && {
    const std::vector<bool> needed = Needed(results);
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (!needed[id] || given_[id]) continue;
      for (const ValueId input : program_[id].inputs)
        levels_[id] = std::max(levels_[id], levels_[input]);
      if (spilled.contains(id)) {
        const auto result = results.extract(id);
        PassFor(program_[id].type.shape, levels_[id]++, result ? result.mapped() : std::nullopt)
            .stored.push_back(id);
        given_[id] = true;
      }
      if (given_[id] || !NeedsOwnPass(id)) continue;
      WK_RETURN_IF_ERROR(Within(program_.OriginOf(id).description, CheckFold(id)));
      PassFor(InputShape(id), levels_[id]++, std::nullopt).folds.push_back(id);
      given_[id] = true;
    }
    for (const auto& [id, axis] : results)
      PassFor(program_[id].type.shape, levels_[id], axis).stored.push_back(id);
    std::ranges::stable_sort(passes_, {}, &Pass::level);
    for (Pass& pass : passes_) {
      pass.given = given_;
      for (const ValueId id : pass.stored) pass.given[id] = given_[id] && !spilled.contains(id);
    }
    KeepWhatWasFolded();
    for (const ValueId id : spilled) KeepOnlyWhatIsRead(id);
    return std::move(passes_);
  }

 private:
  const Shape& InputShape(ValueId fold) const {
    return program_[program_[fold].inputs[0]].type.shape;
  }

  std::vector<bool> Needed(const std::map<ValueId, std::optional<int>>& results) const {
    std::vector<bool> needed(program_.size());
    for (const auto& entry : results) needed[entry.first] = true;
    for (ValueId id = program_.size() - 1; id >= 0; --id) {
      for (const ValueId input : program_[id].inputs)
        needed[input] = needed[input] || (needed[id] && !given_[id]);
    }
    return needed;
  }

  bool NeedsOwnPass(ValueId id) const {
    const Program::Node& node = program_[id];
    if (node.as<prim::Reduce>() == nullptr || node.is_ragged()) return false;
    const double one_result =
        Weigh(program_, {.domain = node.type.shape, .stored = {id}, .given = given_},
              Shape(node.type.rank(), 1));
    const bool is_long = Elements(FoldedShape(program_, id)) > INT32_MAX / 2;
    if (one_result <= kMostShare * static_cast<double>(budget_.bytes)) return is_long;
    const Shape& terms = InputShape(id);
    return Weigh(program_, {.domain = terms, .folds = {id}, .given = given_},
                 Shape(terms.size(), 1)) < one_result / 2;
  }

  absl::Status CheckFold(ValueId id) const {
    const int64_t terms = Elements(FoldedShape(program_, id));
    if (UsesPosition(program_[id].folding()->term) && terms > INT32_MAX)
      return PastLimit("it searches ", terms, " elements; the limit is 2^31 - 1");
    if (program_[id].type.elements() <= HostTotals::kMostElements) return absl::OkStatus();
    return PastLimit("its ", ToString(program_[id].type),
                     " has too many totals to keep between blocks in memory; the limit is 2^26");
  }

  Pass& PassFor(const Shape& domain, int level, std::optional<int> axis) {
    for (Pass& pass : passes_) {
      if (pass.domain != domain || pass.level != level ||
          (axis && pass.only_axis.value_or(*axis) != axis))
        continue;
      if (axis) pass.only_axis = axis;
      return pass;
    }
    return passes_.emplace_back(Pass{.domain = domain, .level = level, .only_axis = axis});
  }

  void KeepWhatWasFolded() {
    for (Pass& pass : passes_) {
      for (const ValueId fold : pass.folds) {
        const ValueId folded = program_[fold].inputs[0];
        if (given_[folded] || program_[folded].as<prim::View>() != nullptr ||
            program_[folded].inputs.empty())
          continue;
        for (Pass& later : passes_) {
          if (later.level <= pass.level || later.given[folded] ||
              !FindNeeds(program_, later, Region::Whole(later.domain)).of[folded])
            continue;
          later.given[folded] = true;
          if (std::ranges::count(pass.stored, folded) == 0) pass.stored.push_back(folded);
        }
      }
    }
  }

  void KeepOnlyWhatIsRead(ValueId spilled) {
    std::optional<Region> read;
    for (const Pass& pass : passes_) {
      const auto part = FindNeeds(program_, pass, Region::Whole(pass.domain)).of[spilled];
      if (part && pass.given[spilled]) read = Hull(read.value_or(*part), *part);
    }
    for (Pass& pass : passes_) {
      if (read && !pass.given[spilled]) pass.kept.emplace(spilled, *read);
    }
  }

  const Program& program_;
  const Budget& budget_;
  std::vector<bool> given_;
  std::vector<int> levels_;  // Of the first pass that can compute or read each value.
  std::vector<Pass> passes_;
};

}  // namespace

absl::StatusOr<std::vector<Pass>> PlanPasses(const Program& program, const std::vector<bool>& given,
                                             const std::map<ValueId, std::optional<int>>& results,
                                             const Budget& budget, Spills spills) {
  for (std::set<ValueId> spilled;;) {
    WK_ASSIGN_OR_RETURN(std::vector<Pass> passes,
                        PassPlanner(program, given, budget).Plan(results, spilled));
    std::optional<Misfit> misfit;
    auto pass = passes.begin();
    for (; pass != passes.end(); ++pass) {
      WK_ASSIGN_OR_RETURN(misfit, ChoosePatch(program, *pass, budget));
      if (misfit) break;
    }
    if (!misfit) return passes;
    const std::optional<ValueId> value = spills == Spills::kAllowed && spilled.size() < kMostSpills
                                             ? ValueToSpill(program, *pass, *misfit)
                                             : std::nullopt;
    if (!value)
      return PastLimit(
          program.OriginOf(Culprit(program, misfit->NeedsIn(program, *pass))).description,
          ": it cannot be split to fit in ", FormatBytes(budget.bytes));
    spilled.insert(*value);
  }
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/passes.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {
namespace {

// A reduction with results that each need more than this share of the budget gets its own pass.
constexpr double kMostShare = 1.0 / 8;

// Passes that do the same work, as those of an iteration do, have the same patches.
class PatchChooser {
 public:
  PatchChooser(const Program& program, const Budget& budget) : program_(program), budget_(budget) {}

  absl::StatusOr<std::optional<Misfit>> Choose(Pass& pass) {
    Program work = WorkOf(pass);
    for (const auto& [other_work, other] : chosen_) {
      if (other.only_axis != pass.only_axis || other.folds.size() != pass.folds.size() ||
          !HaveSameWork(work, other_work))
        continue;
      std::tie(pass.patch, pass.inner_axis) = std::tie(other.patch, other.inner_axis);
      return std::nullopt;
    }
    WK_ASSIGN_OR_RETURN(std::optional<Misfit> misfit, ChoosePatch(program_, pass, budget_));
    if (!misfit) chosen_.emplace_back(std::move(work), pass);
    return misfit;
  }

 private:
  // It is only for comparing.
  Program WorkOf(const Pass& pass) const {
    std::vector<ValueId> roots = pass.stored;
    roots.insert(roots.end(), pass.folds.begin(), pass.folds.end());
    std::vector<bool> given = pass.given;
    for (const ValueId fold : pass.folds) given[fold] = false;
    const std::vector<bool> needed = Ancestry(program_, roots, given);
    Program work;
    std::vector<ValueId> renamed(program_.size());
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (!needed[id]) continue;
      renamed[id] = work.size();
      work.nodes.push_back(given[id] ? Program::Node{prim::Input(), {}, program_[id].type, 0}
                                     : program_[id]);
      for (ValueId& input : work.nodes.back().inputs) input = renamed[input];
    }
    for (const ValueId id : roots) work.outputs.push_back({"", renamed[id]});
    return work;
  }

  const Program& program_;
  const Budget& budget_;
  std::vector<std::pair<Program, Pass>> chosen_;
};

class PassPlanner {
 public:
  PassPlanner(const Program& program, const std::vector<bool>& given, const Budget& budget,
              const Spills& spills)
      : program_(program),
        budget_(budget),
        spills_(spills),
        given_(given),
        levels_(program.size()) {}

  // Their patches are not yet chosen.
  absl::StatusOr<std::vector<Pass>> Plan(std::map<ValueId, std::optional<int>> results) && {
    std::vector<ValueId> roots;
    for (const auto& entry : results) roots.push_back(entry.first);
    const std::vector<bool> needed = Ancestry(program_, roots, given_);
    std::set<ValueId> computed;  // Of those that are spilled.
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (!needed[id]) continue;
      for (const ValueId input : program_[id].inputs)
        levels_[id] = std::max(levels_[id], given_[id] ? 0 : levels_[input]);
      given_[id] = given_[id] || spills_.IsFetched(id);
      if (!given_[id] && NeedsOwnPass(id)) {
        WK_RETURN_IF_ERROR(Within(program_.OriginOf(id).description, CheckFold(id)));
        PassFor(id, InputShape(id), levels_[id]++, std::nullopt).folds.push_back(id);
        given_[id] = true;
      } else if (spills_.IsStored(id)) {
        const auto result = results.extract(id);
        PassFor(id, program_[id].type.shape, levels_[id]++, result ? result.mapped() : std::nullopt)
            .stored.push_back(id);
        if (!given_[id]) computed.insert(id);
        given_[id] = true;
      }
    }
    for (const auto& [id, axis] : results)
      PassFor(id, program_[id].type.shape, levels_[id], axis).stored.push_back(id);
    std::ranges::stable_sort(passes_, {}, &Pass::level);
    for (Pass& pass : passes_) {
      pass.given = given_;
      for (const ValueId id : pass.stored) pass.given[id] = given_[id] && !computed.contains(id);
    }
    KeepWhatWasFolded();
    return std::move(passes_);
  }

 private:
  const Shape& InputShape(ValueId fold) const {
    return program_[program_[fold].inputs[0]].type.shape;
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

  Pass& PassFor(ValueId id, const Shape& domain, int level, std::optional<int> axis) {
    for (Pass& pass : passes_) {
      if (pass.domain != domain || pass.level != level || spills_.IsApart(id) ||
          spills_.IsApart(pass.stored.empty() ? pass.folds[0] : pass.stored[0]) ||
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
              !AllNeeds(program_, later).of[folded])
            continue;
          later.given[folded] = true;
          if (std::ranges::count(pass.stored, folded) == 0) pass.stored.push_back(folded);
        }
      }
    }
  }

  const Program& program_;
  const Budget& budget_;
  const Spills& spills_;
  std::vector<bool> given_;
  std::vector<int> levels_;  // Of the first pass that can compute or read each value.
  std::vector<Pass> passes_;
};

}  // namespace

absl::StatusOr<std::vector<Pass>> PlanPasses(const Program& program, const std::vector<bool>& given,
                                             const std::map<ValueId, std::optional<int>>& results,
                                             const Budget& budget, std::optional<Spills> spills) {
  for (PatchChooser chooser(program, budget);;) {
    WK_ASSIGN_OR_RETURN(
        std::vector<Pass> passes,
        PassPlanner(program, given, budget, spills.value_or(Spills())).Plan(results));
    std::optional<Misfit> misfit;
    auto pass = passes.begin();
    for (; pass != passes.end(); ++pass) {
      WK_ASSIGN_OR_RETURN(misfit, chooser.Choose(*pass));
      if (misfit) break;
    }
    if (!misfit) return passes;
    if (!spills || !spills->Relieve(program, *pass, *misfit))
      return PastLimit(
          program.OriginOf(Culprit(program, misfit->NeedsIn(program, *pass))).description,
          ": it cannot be split to fit in ", FormatBytes(budget.bytes));
  }
}

}  // namespace wavekiln

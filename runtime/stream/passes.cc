#include "wavekiln/runtime/stream/passes.h"

#include <algorithm>
#include <bit>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backends.h"
#include "wavekiln/runtime/stream/block.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {
namespace {

// A reduction with results that each need more than this share of the budget gets its own pass.
constexpr double kMostShare = 1.0 / 8;
// Halving a patch must save at least this much.
constexpr double kLeastSaving = 0.05;
constexpr double kLittle = 4096;
constexpr int64_t kMostRehearsed = 1024;
// Past this, the steps of a recording with no end are not worth rehearsing.
constexpr int64_t kEndlessPatches = int64_t{1} << 24;

Region Middle(const Shape& domain, const Shape& patch) {
  Region region = Region::Whole(patch);
  for (size_t axis = 0; axis < patch.size(); ++axis)
    region.start[axis] = (domain[axis] / patch[axis] - 1) / 2 * patch[axis];
  return region;
}

double Weigh(const Program& program, const Pass& pass, const Shape& patch) {
  // A patch of a view weighs something too.
  return WeightOf(program, FindNeeds(program, pass, Middle(pass.domain, patch))) +
         static_cast<double>(Elements(patch) * std::ssize(pass.stored));
}

absl::Status TooLarge(const Program& program, const Needs& needs, const Budget& budget) {
  const auto weight = static_cast<int64_t>(std::min(WeightOf(program, needs), 1e18));
  return PastLimit(program.OriginOf(Culprit(program, needs)).description,
                   ": it cannot be split to fit, and needs about ", FormatBytes(weight),
                   " of device memory; the limits are ", FormatBytes(budget.bytes), " in all and ",
                   FormatBytes(budget.limits.max_binding_bytes), " for one tensor");
}

absl::Status SmallestIsTooLarge(const Program& program, const Pass& pass, const Budget& budget) {
  Shape patch = pass.only_axis ? pass.domain : Shape(pass.domain.size(), 1);
  if (pass.only_axis) patch[*pass.only_axis] = 1;
  return TooLarge(program, FindNeeds(program, pass, Middle(pass.domain, patch)), budget);
}

absl::StatusOr<bool> PatchFits(const Program& program, const Pass& pass, const Budget& budget) {
  const Region patch = Middle(pass.domain, pass.patch);
  const Needs needs = FindNeeds(program, pass, patch);
  double read = 0;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needs.of[id] && pass.given[id])
      read += static_cast<double>(needs.of[id]->elements()) * SizeOf(program[id].type.dtype);
  }
  if (std::max(read, static_cast<double>(patch.elements()) / 64) >
      static_cast<double>(budget.bytes))
    return false;

  // With some room for the patches at the ends.
  Budget less = budget;
  less.bytes -= pass.PatchCount() > 1 ? budget.bytes / 16 : 0;
  const absl::Status status = PlanOfUsualPatch(program, pass, less).status();
  if (!status.ok() && !absl::IsResourceExhausted(status)) return status;
  return status.ok();
}

// The axis whose halving saves the most. Among equals, the outermost that is long keeps reads
// together.
std::optional<int> AxisToHalve(const Program& program, const Pass& pass) {
  const double weight = Weigh(program, pass, pass.patch);
  std::optional<int> best;
  double most = kLeastSaving;
  for (int axis = 0; axis < std::ssize(pass.patch); ++axis) {
    if (pass.patch[axis] == 1 || pass.only_axis.value_or(axis) != axis) continue;
    Shape half = pass.patch;
    half[axis] = CeilDiv(half[axis], 2);
    const double saving =
        (1 - Weigh(program, pass, half) / weight) * (pass.patch[axis] < 16 ? 0.75 : 1);
    if (saving > most) std::tie(best, most) = std::pair(axis, 1.1 * saving);
  }
  return best;
}

// The last axis that is cut; but scans need their patches to follow each other.
int InnerAxis(const Program& program, const Pass& pass) {
  const Needs first = FindNeeds(program, pass, Region::Whole(pass.patch));
  std::optional<int> inner;
  for (int axis = static_cast<int>(pass.patch.size()) - 1; axis >= 0; --axis) {
    if (pass.patch[axis] == pass.domain[axis]) continue;
    inner = inner.value_or(axis);
    const Needs last =
        FindNeeds(program, pass,
                  Region::Whole(pass.patch)
                      .With(axis, pass.domain[axis] - pass.patch[axis], pass.patch[axis]));
    for (ValueId id = 0; id < program.size(); ++id) {
      const std::optional<int> running = RunningAxis(program[id]);
      if (running && first.of[id] && last.of[id] &&
          first.of[id]->start[*running] != last.of[id]->start[*running])
        return axis;
    }
  }
  return inner.value_or(0);
}

// Finds patches that need far more than the usual one, as at the seam of a roll, or before a scan
// that runs backward.
absl::Status Rehearse(const Program& program, const Pass& pass, const Budget& budget) {
  const double allowed =
      std::max(1.5 * Weigh(program, pass, pass.patch), static_cast<double>(budget.bytes) / 2);
  const int64_t count = pass.PatchCount();
  Starts carried;
  for (int64_t number = 0; number < std::min(count, count < kEndlessPatches ? kMostRehearsed : 2);
       ++number) {
    const Starts next = number + 1 < count
                            ? StartsOf(program, FindNeeds(program, pass, pass.PatchAt(number + 1)))
                            : Starts();
    const Needs needs = FindNeeds(program, pass, pass.PatchAt(number), &carried, next);
    if (WeightOf(program, needs) > allowed) return TooLarge(program, needs, budget);
    carried = needs.carries;
  }
  return absl::OkStatus();
}

// Sizes are powers of two, so that recordings of any length share their kernels.
absl::Status ChoosePatch(const Program& program, Pass& pass, const Budget& budget) {
  pass.patch = pass.domain;
  while (true) {
    WK_ASSIGN_OR_RETURN(const bool fits, PatchFits(program, pass, budget));
    if (fits) break;
    const std::optional<int> axis = AxisToHalve(program, pass);
    // If so little fails, memory is not the reason.
    if (!axis && Weigh(program, pass, pass.patch) < kLittle)
      WK_RETURN_IF_ERROR(PlanOfUsualPatch(program, pass, budget).status());
    if (!axis) return SmallestIsTooLarge(program, pass, budget);
    pass.patch[*axis] = static_cast<int64_t>(std::bit_floor<uint64_t>(pass.patch[*axis] - 1));
  }
  for (int axis = 0; axis < std::ssize(pass.patch); ++axis) {
    if (pass.patch[axis] < pass.domain[axis])
      pass.patch[axis] = WholePeriods(program, pass, axis, pass.patch[axis]);
  }
  pass.inner_axis = InnerAxis(program, pass);
  return Rehearse(program, pass, budget);
}

class PassPlanner {
 public:
  PassPlanner(const Program& program, const std::vector<bool>& given, const Budget& budget)
      : program_(program), budget_(budget), given_(given), levels_(program.size()) {}

  absl::StatusOr<std::vector<Pass>> Plan(const std::map<ValueId, std::optional<int>>& results) && {
    const std::vector<bool> needed = Needed(results);
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (!needed[id] || given_[id]) continue;
      for (const ValueId input : program_[id].inputs)
        levels_[id] = std::max(levels_[id], levels_[input]);
      if (!NeedsOwnPass(id)) continue;
      WK_RETURN_IF_ERROR(Within(program_.OriginOf(id).description, CheckFold(id)));
      PassFor(InputShape(id), levels_[id]++, std::nullopt).folds.push_back(id);
      given_[id] = true;
    }
    for (const auto& [id, axis] : results)
      PassFor(program_[id].type.shape, levels_[id], axis).stored.push_back(id);
    std::ranges::stable_sort(passes_, {}, &Pass::level);
    for (Pass& pass : passes_) pass.given = given_;
    KeepWhatWasFolded();
    for (Pass& pass : passes_) WK_RETURN_IF_ERROR(ChoosePatch(program_, pass, budget_));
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

  const Program& program_;
  const Budget& budget_;
  std::vector<bool> given_;
  std::vector<int> levels_;  // Of the first pass that can compute or read each value.
  std::vector<Pass> passes_;
};

}  // namespace

absl::StatusOr<Plan> PlanWithin(const Program& program, const Budget& budget) {
  Choices choices(budget.recall);
  WK_ASSIGN_OR_RETURN(Plan plan, PlanProgram(RemoveDeadNodes(Intern(program)), budget.limits,
                                             budget.fuse, {}, choices));
  int64_t bytes = plan.device_bytes();
  for (const Plan::Step& step : plan.steps) {
    bytes += step.library_bytes + step.table_bytes;
    if (step.library_bytes > budget.limits.max_binding_bytes)
      return PastLimit("node '", step.nodes.back(), "': its FFT may need ",
                       FormatBytes(step.library_bytes), " of device memory in one piece");
  }
  if (bytes <= budget.bytes) return plan;
  const auto largest = std::ranges::max_element(program.nodes, {}, [](const Program::Node& node) {
    return node.as<prim::View>() != nullptr ? 0 : node.type.bytes();
  });
  return PastLimit(program.origins[largest->origin].description, ": it needs ", FormatBytes(bytes),
                   " of device memory, but the limit is ", FormatBytes(budget.bytes));
}

absl::StatusOr<Plan> PlanOfUsualPatch(const Program& program, const Pass& pass,
                                      const Budget& budget) {
  const Region patch = Middle(pass.domain, pass.patch);
  const Starts own = StartsOf(program, FindNeeds(program, pass, patch));
  return PlanWithin(
      CutBlock(program, pass, patch, FindNeeds(program, pass, patch, &own, own)).program, budget);
}

absl::StatusOr<std::vector<Pass>> PlanPasses(const Program& program, const std::vector<bool>& given,
                                             const std::map<ValueId, std::optional<int>>& results,
                                             const Budget& budget) {
  return PassPlanner(program, given, budget).Plan(results);
}

int64_t WholePeriods(const Program& program, const Pass& pass, int axis, int64_t most) {
  Shape patch = pass.patch;
  patch[axis] = most;
  const int64_t period = PeriodOf(program, pass, Middle(pass.domain, patch), axis);
  return period <= most ? most / period * period : most;
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/patches.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/block.h"

namespace wavekiln {
namespace {

// Halving a patch must save at least this much.
constexpr double kLeastSaving = 0.05;
constexpr int64_t kMostParts = 128;
constexpr double kLittle = 4096;
constexpr int64_t kMostRehearsed = 1024;
constexpr int kMostPlanned = 64;
// Past this, the steps of a recording with no end are not worth rehearsing.
constexpr int64_t kEndlessPatches = int64_t{1} << 24;

Region Middle(const Shape& domain, const Shape& patch) {
  Region region = Region::Whole(patch);
  for (size_t axis = 0; axis < patch.size(); ++axis)
    region.start[axis] = (domain[axis] / patch[axis] - 1) / 2 * patch[axis];
  return region;
}

// As if the patches around it handed it just the states that it needs, and took as many.
Misfit OnItsOwn(const Program& program, const Pass& pass, const Region& patch) {
  const Starts own = StartsOf(program, FindNeeds(program, pass, patch));
  return {patch, own, own};
}

absl::StatusOr<Plan> PlanOf(const Program& program, const Pass& pass, const Misfit& step,
                            const Budget& budget) {
  const Program block = CutBlock(program, pass, step.patch, step.NeedsIn(program, pass)).program;
  for (const DeviceLimits& limits : budget.others)
    WK_RETURN_IF_ERROR(PlanWithin(block, {limits, budget.fuse, budget.bytes}).status());
  return PlanWithin(block, budget);
}

// The bytes of the usual patch, if it fits.
absl::StatusOr<std::optional<int64_t>> BytesIfItFits(const Program& program, const Pass& pass,
                                                     const Budget& budget) {
  const Region patch = Middle(pass.domain, pass.patch);
  const Needs needs = FindNeeds(program, pass, patch);
  double read = 0;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needs.of[id] && pass.given[id])
      read += static_cast<double>(needs.of[id]->elements()) * SizeOf(program[id].type.dtype);
  }
  if (std::max(read, static_cast<double>(patch.elements()) / 64) >
      static_cast<double>(budget.bytes))
    return std::nullopt;

  // With some room for the patches at the ends.
  Budget less = budget;
  less.bytes -= pass.PatchCount() > 1 ? budget.bytes / 16 : 0;
  const absl::StatusOr<Plan> plan = PlanOfUsualPatch(program, pass, less);
  if (absl::IsResourceExhausted(plan.status())) return std::nullopt;
  WK_RETURN_IF_ERROR(plan.status());
  return BytesOf(*plan);
}

// 1, unless the host would read or write such a patch in many short runs, as it may a transposed
// one.
double EaseOf(const Program& program, const Pass& pass, const Shape& patch) {
  constexpr double kManyRuns = 64;
  constexpr double kLongRun = 4096;
  double elements = 0;
  double runs = 0;
  const auto add = [&](const Shape& part, const Shape& whole) {
    const auto cut = std::mismatch(part.rbegin(), part.rend(), whole.rbegin()).first;
    elements += static_cast<double>(Elements(part));
    runs += static_cast<double>(cut == part.rend() ? 1 : Elements({cut + 1, part.rend()}));
  };
  const Needs needs = FindNeeds(program, pass, Middle(pass.domain, patch));
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needs.of[id] && pass.given[id]) add(needs.of[id]->shape, program[id].type.shape);
  }
  if (!pass.stored.empty()) add(patch, pass.domain);
  return runs > kManyRuns ? std::min(std::pow(elements / runs / kLongRun, 0.25), 1.0) : 1;
}

// The axis whose halving saves the most. Among equals, the outermost that is long keeps reads
// together. A patch that needs all of a value may have to be halved a few times before it does not.
std::optional<int> AxisToHalve(const Program& program, const Pass& pass) {
  const double weight = Weigh(program, pass, pass.patch);
  std::optional<int> best;
  double most = 0;
  for (int64_t parts = 2; !best && parts <= kMostParts; parts *= 4) {
    for (int axis = 0; axis < std::ssize(pass.patch); ++axis) {
      if (pass.patch[axis] == 1 || pass.only_axis.value_or(axis) != axis) continue;
      Shape part = pass.patch;
      part[axis] = CeilDiv(part[axis], parts);
      const double saving =
          (1 - Weigh(program, pass, part) / weight) * (pass.patch[axis] < 16 ? 0.75 : 1);
      const double merit = saving > kLeastSaving ? saving * EaseOf(program, pass, part) : 0;
      if (merit > most) std::tie(best, most) = std::pair(axis, 1.1 * merit);
    }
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

// Looks ever closer at the heaviest stretch of patches, as a seam makes each that holds it heavy.
Region HeaviestPatch(const Program& program, const Pass& pass) {
  constexpr int64_t kStretches = 16;
  int64_t first = 0;
  for (int64_t count = pass.PatchCount(); count > 1;) {
    const int64_t length = CeilDiv(count, kStretches);
    const int64_t end = first + count;
    double most = -1;
    for (int64_t start = first; start < end; start += length) {
      const int64_t stop = std::min(start + length, end);
      const double weight = WeightOf(
          program, FindNeeds(program, pass, Hull(pass.PatchAt(start), pass.PatchAt(stop - 1))));
      if (weight > most) std::tie(most, first, count) = std::tuple(weight, start, stop - start);
    }
  }
  return pass.PatchAt(first);
}

// One patch for each weight and number of values, the heaviest first. That may need far more than
// the usual one does, as at the seam of a roll, or before a scan that runs backward.
using Rehearsal = std::map<std::pair<double, int64_t>, Misfit, std::greater<>>;

Rehearsal::key_type KindOf(const Program& program, const Needs& needs) {
  return {WeightOf(program, needs),
          program.size() - std::ranges::count(needs.of, std::optional<Region>())};
}

Rehearsal Rehearse(const Program& program, const Pass& pass) {
  const int64_t count = pass.PatchCount();
  const bool is_endless = count >= kEndlessPatches;
  Rehearsal steps;
  Starts carried;
  for (int64_t number = 0; number < std::min(count, is_endless ? 2 : kMostRehearsed); ++number) {
    Misfit step = {pass.PatchAt(number), carried};
    if (number + 1 < count)
      step.next = StartsOf(program, FindNeeds(program, pass, pass.PatchAt(number + 1)));
    const Needs needs = step.NeedsIn(program, pass);
    steps.emplace(KindOf(program, needs), std::move(step));
    carried = needs.carries;
  }
  if (count > kMostRehearsed && !is_endless) {
    Misfit step = OnItsOwn(program, pass, HeaviestPatch(program, pass));
    steps.emplace(KindOf(program, step.NeedsIn(program, pass)), std::move(step));
  }
  return steps;
}

// Whether the patches that differ from the usual one keep to the cap. Even a light one may not, if
// less of it fuses.
bool UnusualPatchesFit(const Program& program, const Pass& pass, const Rehearsal& steps,
                       Budget budget) {
  budget.bytes = *budget.cap;
  const auto fits = [&](const Misfit& step) {
    return !absl::IsResourceExhausted(PlanOf(program, pass, step, budget).status());
  };
  for (int planned = 0; const auto& [kind, step] : steps) {
    if (++planned <= kMostPlanned && !fits(step)) return false;
  }
  const int64_t last = pass.PatchCount() - 1;
  return std::ranges::all_of(std::array<int64_t, 3>{0, last - 1, last}, [&](int64_t number) {
    return last < kMostPlanned || fits(OnItsOwn(program, pass, pass.PatchAt(number)));
  });
}

Pass InWholePeriods(const Program& program, Pass pass) {
  for (int axis = 0; axis < std::ssize(pass.patch); ++axis) {
    if (pass.patch[axis] < pass.domain[axis])
      pass.patch[axis] = WholePeriods(program, pass, axis, pass.patch[axis]);
  }
  pass.inner_axis = InnerAxis(program, pass);
  return pass;
}

}  // namespace

int64_t BytesOf(const Plan& plan) {
  int64_t bytes = plan.device_bytes();
  for (const Plan::Step& step : plan.steps) bytes += step.library_bytes + step.table_bytes;
  return bytes;
}

absl::StatusOr<Plan> PlanWithin(const Program& program, const Budget& budget) {
  Choices choices(budget.recall);
  WK_ASSIGN_OR_RETURN(Plan plan, PlanProgram(RemoveDeadNodes(Intern(program)), budget.limits,
                                             budget.fuse, {}, choices));
  for (const Plan::Step& step : plan.steps) {
    if (step.library_bytes > budget.limits.max_binding_bytes)
      return PastLimit("node '", step.nodes.back(), "': its FFT may need ",
                       FormatBytes(step.library_bytes), " of device memory in one piece");
  }
  const int64_t bytes = BytesOf(plan);
  if (bytes <= budget.bytes) return plan;
  const auto largest = std::ranges::max_element(program.nodes, {}, [](const Program::Node& node) {
    return node.as<prim::View>() != nullptr ? 0 : node.type.bytes();
  });
  return PastLimit(program.origins[largest->origin].description, ": it needs ", FormatBytes(bytes),
                   " of device memory, but the limit is ", FormatBytes(budget.bytes));
}

absl::StatusOr<Plan> PlanOfUsualPatch(const Program& program, const Pass& pass,
                                      const Budget& budget) {
  return PlanOf(program, pass, OnItsOwn(program, pass, Middle(pass.domain, pass.patch)), budget);
}

double Weigh(const Program& program, const Pass& pass, const Shape& patch) {
  // A patch of a view weighs something too.
  return WeightOf(program, FindNeeds(program, pass, Middle(pass.domain, patch))) +
         static_cast<double>(Elements(patch) * std::ssize(pass.stored));
}

Needs Misfit::NeedsIn(const Program& program, const Pass& pass) const {
  return FindNeeds(program, pass, patch, carried ? &*carried : nullptr, next);
}

// Sizes are powers of two, so that recordings of any length share their kernels.
absl::StatusOr<std::optional<Misfit>> ChoosePatch(const Program& program, Pass& pass,
                                                  const Budget& budget) {
  double heaviest = INFINITY;
  for (pass.patch = pass.domain;;) {
    Misfit misfit = {Middle(pass.domain, pass.patch)};
    WK_ASSIGN_OR_RETURN(const std::optional<int64_t> bytes, BytesIfItFits(program, pass, budget));
    if (bytes) {
      Pass chosen = InWholePeriods(program, pass);
      const Rehearsal steps = Rehearse(program, chosen);
      const double weight = steps.begin()->first.first;
      misfit = steps.begin()->second;
      const bool is_heavy = weight > std::max(1.5 * Weigh(program, chosen, chosen.patch),
                                              static_cast<double>(budget.bytes) / 2);
      // Smaller patches help only if they make that one lighter too.
      if (is_heavy && weight > 0.75 * std::exchange(heaviest, weight)) return misfit;
      const bool is_tight =
          budget.cap && 8 * std::max<int64_t>(*bytes, std::llround(weight)) > *budget.cap;
      if (!is_heavy && (!is_tight || UnusualPatchesFit(program, chosen, steps, budget))) {
        pass = std::move(chosen);
        return std::nullopt;
      }
    }
    const std::optional<int> axis = AxisToHalve(program, pass);
    // If so little fails, memory is not the reason.
    if (!axis && Weigh(program, pass, pass.patch) < kLittle)
      WK_RETURN_IF_ERROR(PlanOfUsualPatch(program, pass, budget.Boundless()).status());
    if (!axis) return misfit;
    pass.patch[*axis] = static_cast<int64_t>(std::bit_floor<uint64_t>(pass.patch[*axis] - 1));
  }
}

int64_t WholePeriods(const Program& program, const Pass& pass, int axis, int64_t most) {
  Shape patch = pass.patch;
  patch[axis] = most;
  const int64_t period = PeriodOf(program, pass, Middle(pass.domain, patch), axis);
  return period <= most ? most / period * period : most;
}

}  // namespace wavekiln

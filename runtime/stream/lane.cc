#include "wavekiln/runtime/stream/lane.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostEarlyPatches = 4096;
constexpr size_t kMostBlocks = 16;

// The first of the patches from which on all are alike.
std::optional<int64_t> FirstInterior(const Program& endless, const Pass& pass) {
  const auto is_interior = [&](int64_t number) {
    Pass same = pass;
    return Motions::From(endless, same, number).has_value() && same.whole == pass.whole;
  };
  int64_t outer = -1;
  int64_t inner = 0;
  for (; !is_interior(inner); inner = 2 * inner + 1) {
    if ((outer = inner) > kMostEarlyPatches) return std::nullopt;
  }
  while (inner - outer > 1)
    (is_interior((inner + outer) / 2) ? inner : outer) = (inner + outer) / 2;
  return inner;
}

}  // namespace

bool Course::Settle(const Program& endless) {
  Pass own = pass;
  const int64_t middle = own.PatchCount() / 2;
  if (!Motions::From(endless, own, middle / 2)) return false;
  const std::optional<int64_t> first = FirstInterior(endless, own);
  if (!first || *first >= middle) return false;
  const Motions found = *Motions::From(endless, own, *first);
  const Starts wished = StartsOf(endless, FindNeeds(endless, own, own.PatchAt(middle - 1)));
  const Needs usual =
      NeedsInTurn(endless, own, middle, NeedsInTurn(endless, own, middle - 1, wished).carries);
  std::optional<Block> steady = CutSteadyBlock(endless, own, found, usual);
  if (!steady) return false;

  // The first interior patch is not yet steady: it may not have been handed all its states.
  std::vector<Block> all = {*std::move(steady)};
  Starts carried;
  for (int64_t number = 0; number <= *first; ++number) {
    const Needs needs = NeedsInTurn(endless, own, number, carried);
    Block block = CutBlock(endless, own, needs.patch, needs);
    const auto is_same = [&](const Block& other) {
      // An input that is no seed needs memory of its own.
      return HaveSameWork(block.program, other.program) && block.seeds == other.seeds;
    };
    if (std::ranges::none_of(all, is_same)) all.push_back(std::move(block));
    if (all.size() > kMostBlocks) return false;
    carried = needs.carries;
  }
  *this = {std::move(own), lag, least, *first + 1, std::move(all), found};
  return true;
}

Lane::Lane(const Program& endless, Course course, std::vector<RegionWriter> writers)
    : endless_(endless),
      course_(std::move(course)),
      sweep_(endless, pass_, std::move(writers)),
      next_(sweep_.NextNeeds(endless, pass_)) {
  const NodeKeys keys(endless);
  for (ValueId id = 0; id < endless.size(); ++id) {
    if (RunningAxis(endless[id])) scans_.emplace(keys.Of(id), id);
  }
}

int64_t Lane::OldestOf(ValueId id, int axis) const {
  const std::optional<Region>& part = next_.of[id] ? next_.of[id] : ever_.of[id];
  return part ? part->start[axis] : INT64_MAX;
}

absl::Status Lane::Step(const Sources& sources, Crew& crew) {
  const bool is_steady = sweep_.done() >= course_.first_steady;
  std::optional<Block> early;
  if (is_steady) course_.blocks[0].MoveTo(next_);
  if (!is_steady) early = CutBlock(endless_, pass_, next_.patch, next_);
  WK_RETURN_IF_ERROR(
      sweep_.Start(is_steady ? course_.blocks[0] : *early, next_, pass_.domain, sources, crew));
  if (is_steady && !course_.motions->sways()) {
    ShiftNeeds();
  } else {
    next_ = sweep_.NextNeeds(endless_, pass_);
  }
  return absl::OkStatus();
}

// That is far quicker than finding them anew.
void Lane::ShiftNeeds() {
  const auto shift = [&](Region& region, ValueId id) {
    for (int axis = 0; const Motion& motion : course_.motions->of(id))
      region.start[axis++] += static_cast<int64_t>(motion.rate);
  };
  for (ValueId id = 0; id < endless_.size(); ++id) {
    if (next_.of[id]) shift(*next_.of[id], id);
  }
  for (auto& [key, region] : next_.carries) shift(region, scans_.at(key));
  next_.patch.start[pass_.inner_axis] += pass_.patch[pass_.inner_axis];
}

}  // namespace wavekiln

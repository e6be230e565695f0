#include "wavekiln/ops/walks.h"

#include <bit>

#include "wavekiln/graph/loops.h"

namespace wavekiln {

Walker::Walker(const Value& x)
    : leaves_(static_cast<int64_t>(std::bit_ceil<uint64_t>(LengthOf(x)))),
      most_(TreeOf(x, term::Max)),
      least_(TreeOf(x, term::Min)) {}

// Node i has the children 2i and 2i + 1, and node 0 is not used.
Value Walker::TreeOf(const Value& x, Term (*pick)(const Term&, const Term&)) const {
  Values levels = {Resized(x, 1, leaves_)};
  for (int64_t count = leaves_ / 2; count > 0; count /= 2)
    levels.insert(levels.begin(), Combined(pick, Sliced(levels[0], 1, 0, count, 2),
                                           Sliced(levels[0], 1, 1, count, 2)));
  levels.insert(levels.begin(), levels[0]);
  return Reshaped(Joined(levels, 1), {x.size(0) * 2 * leaves_});
}

// It tries the largest node that starts at its place, and then ever smaller ones. Its state is
// their bound, which only falls, and keeps it from trying a node twice.
absl::StatusOr<Walker::Stop> Walker::Walk(const Value& start, const Value& end, const Value& level,
                                          bool falls) const {
  ProgramBuilder& builder = start.builder();
  const auto leaves = static_cast<double>(leaves_);
  const Shape extent = {start.size(0), start.size(1),
                        3 * static_cast<int64_t>(std::bit_width<uint64_t>(leaves_))};
  const auto steady = [&](const Value& x) { return Broadcast(WithUnitAxis(x, 2), extent); };
  const Value place = CastTo(start, DType::kUint32);
  const Value root =
      WithUnitAxis(CastTo(builder.Iota(start.size(0)), DType::kUint32) * (2 * leaves), 1);
  const LoopInputs inputs = {{place, Broadcast(Like(leaves, place), place.shape()), level},
                             {steady(CastTo(end, DType::kUint32)), steady(level), steady(root)},
                             {most_, least_}};
  WK_ASSIGN_OR_RETURN(
      const Values traces,
      Looped(builder, inputs, extent, [&](const LoopInputs& item, ProgramBuilder&) {
        const auto& [at, bound, least] = std::tie(item.states[0], item.states[1], item.states[2]);
        const Value leaf = at + leaves;
        const Value size = Least(Combined(term::BitAnd, leaf, 0 - leaf), bound);
        const Value node = Reshaped(CastTo(leaf / size + item.streams[2], DType::kInt32), {1});
        const Value low = Reshaped(TakenAt(item.fixed[1], node), {});
        const Value is_clear = falls
                                   ? item.streams[1] < low
                                   : Reshaped(TakenAt(item.fixed[0], node), {}) <= item.streams[1];
        const Value passes = at + size <= item.streams[0] && is_clear;
        return Values{Choose(passes, at + size, at), Choose(passes, bound, Most(size / 2, 1)),
                      Choose(passes, Least(least, low), least)};
      }));
  return Stop{CastTo(AtLastStep(traces[0], 2), DType::kInt32), AtLastStep(traces[2], 2)};
}

}  // namespace wavekiln

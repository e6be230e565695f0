#include "wavekiln/runtime/cpu/patterns.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace wavekiln::cpu {
namespace {

using Range = PatternFinder::Range;

// Seams that are closer than this are better in a table.
constexpr int64_t kLeastPiece = 32;

Range RangeOfTable(int64_t stride, const int64_t* table, int64_t count) {
  Range range = {table[0], table[0]};
  for (int64_t i = 1; i < count; ++i) {
    const int64_t value = table[i] + i * stride;
    range = {std::min(range.min, value), std::max(range.max, value)};
  }
  return range;
}

inline Range RangeAlong(int64_t stride, const int64_t* table, int64_t count) {
  if (table != nullptr) return RangeOfTable(stride, table, count);
  return {std::min<int64_t>(stride * (count - 1), 0), std::max<int64_t>(stride * (count - 1), 0)};
}

// Narrow division is several times as fast.
template <typename Word>
void Divide(int64_t* values, int64_t count, Word divisor, bool keeps_remainder) {
  for (int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<Word>(values[i]);
    values[i] = keeps_remainder ? value % divisor : value / divisor;
  }
}

}  // namespace

void Tabulate(const Pattern& pattern, Tile tile, int64_t* values) {
  const Pattern at = pattern;
  if (tile.lanes == 1) {
    for (int s = 0; s < tile.steps; ++s) values[s] = at.OfStep(s) + at.OfLane(0);
  } else {
    for (int l = 0; l < tile.lanes; ++l) values[l] = at.OfLane(l);
    for (int s = tile.steps - 1; s >= 0; --s) {
      const int64_t first = at.OfStep(s);
      for (int l = 0; l < tile.lanes; ++l) values[s * tile.lanes + l] = first + values[l];
    }
  }
  for (int64_t i = 0; at.each != nullptr && i < tile.size(); ++i) values[i] += at.each[i];
}

void ClearNegatives(const Pattern& pattern, Tile tile, Scratch& scratch, bool* holds) {
  if (pattern.has_tables() || tile.lanes == 1) {
    auto* values = scratch.Take<int64_t>(tile.size());
    Tabulate(pattern, tile, values);
    for (int64_t i = 0; i < tile.size(); ++i) holds[i] = holds[i] && values[i] >= 0;
    return;
  }
  for (int s = 0; s < tile.steps; ++s, holds += tile.lanes) {
    const int64_t first = pattern.OfStep(s);
    const int64_t alike = pattern.lane == 0 || (first >= 0) == (pattern.lane > 0) ? tile.lanes
                          : first >= 0 ? first / -pattern.lane + 1
                                       : CeilDiv(-first, pattern.lane);
    bool* const turn = holds + std::min<int64_t>(alike, tile.lanes);
    std::fill(first < 0 ? holds : turn, first < 0 ? turn : holds + tile.lanes, false);
  }
}

Pattern PatternFinder::Find(const Index& index) {
  Pattern sum = {index.constant()};
  const auto add = [&](const Pattern& part, int64_t factor) {
    sum.base += factor * part.base;
    sum.step += factor * part.step;
    sum.lane += factor * part.lane;
    sum.term += factor * part.term;
    if (part.steps != nullptr) Add(sum.steps, part.steps, factor, tile_.steps);
    if (part.lanes != nullptr) Add(sum.lanes, part.lanes, factor, tile_.lanes);
    if (part.each != nullptr) Add(sum.each, part.each, factor, tile_.size());
  };
  for (const auto& [atom, factor] : index.multiples()) {
    if (atom->kind == Index::Kind::kVariable) {
      add(origin_.steps + origin_.lanes == 0 ? variables_[atom->number] : OfVariable(atom->number),
          factor);
    } else {
      add(FindAtom(*atom), factor);
    }
  }
  return sum;
}

std::optional<Pattern> PatternFinder::Find(const PlainAccess& access) {
  for (const Index& guard : access.guards) {
    if (RangeOf(Find(guard)).min < 0) return std::nullopt;
  }
  const Pattern at = Find(access.position);
  return is_bent_ ? std::nullopt : std::optional(at);
}

void PatternFinder::Add(const int64_t*& sum, const int64_t* table, int64_t factor, int64_t count) {
  if (sum == nullptr && factor == 1) {
    sum = table;
    return;
  }
  auto* values = scratch_.Take<int64_t>(count);
  for (int64_t i = 0; i < count; ++i) values[i] = (sum != nullptr ? sum[i] : 0) + factor * table[i];
  sum = values;
}

Range PatternFinder::RangeOf(const Pattern& pattern) const {
  Range range = {pattern.base, pattern.base};
  const auto add = [&](Range part) { range = {range.min + part.min, range.max + part.max}; };
  add(RangeAlong(pattern.lane, pattern.lanes, tile_.lanes));
  if (pattern.each != nullptr) add(RangeOfTable(0, pattern.each, tile_.size()));
  if (terms_.counts == nullptr || pattern.term == 0) {
    add(RangeAlong(pattern.step, pattern.steps, tile_.steps));
    add(RangeAlong(pattern.term, nullptr, terms_.count));
    return range;
  }
  Range steps = {std::numeric_limits<int64_t>::max(), std::numeric_limits<int64_t>::min()};
  for (int s = 0; s < tile_.steps; ++s) {
    const int64_t first = pattern.OfStep(s) - pattern.base;
    const int64_t last = first + pattern.term * (std::clamp(terms_.counts[s], 1, terms_.count) - 1);
    steps = {std::min({steps.min, first, last}), std::max({steps.max, first, last})};
  }
  add(steps);
  return range;
}

Pattern PatternFinder::OfVariable(int id) const {
  Pattern at = variables_[id];
  at.base += origin_.steps * at.step + origin_.lanes * at.lane;
  if (at.steps != nullptr) at.steps += origin_.steps;
  if (at.lanes != nullptr) at.lanes += origin_.lanes;
  return at;
}

std::optional<int64_t> PatternFinder::SlopeOf(const Pattern& a) const {
  const int64_t step = tile_.steps > 1 ? a.step : 0;
  const int64_t lane = tile_.lanes > 1 ? a.lane : 0;
  if (!cuts_ || a.has_tables() || (step != 0) == (lane != 0) ||
      std::ranges::any_of(variables_, [](const Pattern& v) { return v.each != nullptr; }))
    return std::nullopt;
  return step + lane;
}

void PatternFinder::CutAlong(const Pattern& a, int64_t count) {
  int& size = tile_.steps > 1 && a.step != 0 ? tile_.steps : tile_.lanes;
  size = static_cast<int>(std::min<int64_t>(size, count));
}

// Strides that the divisor goes into pass straight to the quotient.
Pattern PatternFinder::Divided(const Index::Atom& atom, Pattern a) {
  const int64_t divisor = atom.number;
  Pattern whole;
  for (int64_t Pattern::*stride : {&Pattern::step, &Pattern::lane, &Pattern::term}) {
    if (std::abs(a.*stride) >= divisor && a.*stride % divisor == 0)
      whole.*stride = std::exchange(a.*stride, 0) / divisor;
  }
  if (const auto slope = SlopeOf(a); slope && divisor >= kLeastPiece * std::abs(*slope)) {
    const int64_t place = a.base % divisor;
    CutAlong(a, (*slope > 0 ? divisor - 1 - place : place) / std::abs(*slope) + 1);
  }
  const Range range = RangeOf(a);
  const int64_t quotient = range.min / divisor;
  const bool keeps_remainder = atom.kind == Index::Kind::kRemainder;
  if (range.min < 0 || range.max >= (quotient + 1) * divisor) {
    a = ByTable(atom, a, {});
  } else if (keeps_remainder) {
    a.base -= quotient * divisor;
  } else {
    a = {quotient};
  }
  if (!keeps_remainder)
    std::tie(a.step, a.lane, a.term) = std::tie(whole.step, whole.lane, whole.term);
  return a;
}

Pattern PatternFinder::FindAtom(const Index::Atom& atom) {
  const Pattern a = Find(atom.a);
  if (atom.kind == Index::Kind::kQuotient || atom.kind == Index::Kind::kRemainder)
    return Divided(atom, a);
  const Range of_a = RangeOf(a);
  const bool is_bound = atom.b.multiples().empty();
  const Pattern b = is_bound ? Pattern{atom.b.constant()} : Find(atom.b);
  const Range of_b = is_bound ? Range{b.base, b.base} : RangeOf(b);
  bool is_less = of_a.max <= of_b.min;
  if (!is_less && of_b.max > of_a.min) {
    const Pattern gap = {a.base - b.base, a.step - b.step, a.lane - b.lane};
    const std::optional<int64_t> slope = SlopeOf(gap);
    if (!slope || a.has_tables() || b.has_tables()) return ByTable(atom, a, b);
    is_less = gap.base != 0 ? gap.base < 0 : *slope < 0;
    if (is_less == (*slope > 0)) CutAlong(gap, std::abs(gap.base / *slope) + 1);
  }
  return is_less == (atom.kind == Index::Kind::kMin) ? a : b;
}

Pattern PatternFinder::ByTable(const Index::Atom& atom, const Pattern& a, const Pattern& b) {
  if (is_bent_ || a.term != 0 || b.term != 0) {
    is_bent_ = true;
    return {};
  }
  const Tile part = {a.varies_by_step() || b.varies_by_step() ? tile_.steps : 1,
                     a.varies_by_lane() || b.varies_by_lane() ? tile_.lanes : 1};
  const int64_t count = part.size();
  auto* values = scratch_.Take<int64_t>(count);
  Tabulate(a, part, values);
  if (atom.kind == Index::Kind::kQuotient || atom.kind == Index::Kind::kRemainder) {
    const bool keeps_remainder = atom.kind == Index::Kind::kRemainder;
    atom.a.max() <= UINT32_MAX ? Divide<uint32_t>(values, count, atom.number, keeps_remainder)
                               : Divide<int64_t>(values, count, atom.number, keeps_remainder);
  } else {
    const Scratch::Scope scope(scratch_);
    auto* others = scratch_.Take<int64_t>(count);
    Tabulate(b, part, others);
    const bool is_min = atom.kind == Index::Kind::kMin;
    for (int64_t i = 0; i < count; ++i)
      values[i] = is_min ? std::min(values[i], others[i]) : std::max(values[i], others[i]);
  }
  if (count == 1) return {values[0]};
  if (part.lanes == 1) return {.steps = values};
  if (part.steps == 1) return {.lanes = values};
  cuts_ = false;
  return {.each = values};
}

}  // namespace wavekiln::cpu

#include "wavekiln/ops/adjoint_inverse.h"

#include <algorithm>
#include <map>

#include "wavekiln/graph/bounds.h"

namespace wavekiln::adjoint {
namespace {

constexpr int kMostPieces = 32;

// An axis, and how many of its elements come before the cut.
using Cut = std::pair<int, int64_t>;

std::optional<Cut> WhereSignChanges(const Index& line) {
  if (line.multiples().size() != 1 || line.min() >= 0 || line.max() < 0) return std::nullopt;
  const auto& [atom, factor] = line.multiples()[0];
  if (atom->kind != Index::Kind::kVariable) return std::nullopt;
  return Cut(atom->number,
             factor > 0 ? CeilDiv(-line.constant(), factor) : line.constant() / -factor + 1);
}

std::optional<Cut> WhereItBends(const Index& index) {
  for (const auto& [atom, factor] : index.multiples()) {
    std::optional<Cut> cut = WhereItBends(atom->a);
    if (!cut) cut = WhereItBends(atom->b);
    if (!cut && (atom->kind == Index::Kind::kMin || atom->kind == Index::Kind::kMax))
      cut = WhereSignChanges(atom->a - atom->b);
    if (cut) return cut;
  }
  return std::nullopt;
}

// Linear equations in whole numbers that each have a range from 0. The first unknowns are the
// view's coordinates, and each division adds its quotient and its remainder.
class Solver {
 public:
  Solver(const Shape& shape, const Coords& index) : sizes_(shape), box_(Reach(index)) {
    for (int axis = 0; const Index& coordinate : index) {
      int64_t hop = 1;
      for (const auto& [atom, factor] : coordinate.multiples()) {
        if (coordinate.multiples().size() > 1) hop = std::max(hop, std::abs(factor));
      }
      const Index row = NewAxis(CeilDiv(box_.shape[axis++], hop));
      AddEquation(coordinate, row * hop + NewAxis(hop) + coordinate.min());
      padded_.push_back((row.max() + 1) * hop);
    }
  }

  std::optional<Readers> Solve(const Region& piece, const Index& guard) && {
    if (bends_) return std::nullopt;
    const auto first_counted = static_cast<int>(shape_.size());
    const auto open = [&](const Equation& equation) {
      return std::ranges::count_if(
          equation.factors, [&](const auto& entry) { return !values_.contains(entry.first); });
    };
    while (!equations_.empty()) {
      const auto easiest = std::ranges::min_element(equations_, {}, open);
      SolveOne(*easiest);
      equations_.erase(easiest);
    }
    Coords at;
    for (int axis = 0; axis < piece.rank(); ++axis)
      at.push_back(values_.contains(axis) ? Clamp(values_.at(axis), sizes_[axis])
                                          : NewAxis(sizes_[axis]));
    Require(guard.Substitute(at));
    for (int axis = 0; axis < piece.rank(); ++axis) at[axis] = at[axis] + piece.start[axis];
    return Readers{box_, padded_, shape_, first_counted, at, guard_};
  }

 private:
  // The sum of the unknowns, times their factors, is `total`.
  struct Equation {
    std::map<int, int64_t> factors;
    Index total;
  };

  void AddEquation(const Index& index, const Index& total, std::map<int, int64_t> factors = {}) {
    for (const auto& [atom, factor] : index.multiples()) factors[UnknownFor(*atom)] += factor;
    equations_.push_back({std::move(factors), total - index.constant()});
  }

  int UnknownFor(const Index::Atom& atom) {
    using enum Index::Kind;
    bends_ = bends_ || atom.kind == kMin || atom.kind == kMax;
    if (bends_) return 0;
    if (atom.kind == kVariable) return static_cast<int>(atom.number);
    const auto [entry, is_new] = quotients_.emplace(std::pair(atom.a, atom.number), sizes_.size());
    const int quotient = entry->second;
    if (is_new) {
      sizes_.insert(sizes_.end(), {atom.a.max() / atom.number + 1, atom.number});
      AddEquation(atom.a, 0, {{quotient, -atom.number}, {quotient + 1, -1}});
    }
    return atom.kind == kQuotient ? quotient : quotient + 1;
  }

  Index NewAxis(int64_t size) {
    if (size == 1) return 0;
    shape_.push_back(size);
    return Index::Variable(static_cast<int>(shape_.size()) - 1, size);
  }

  void Require(const Index& bound) {
    if (bound.min() < 0) guard_ = guard_.min() < 0 ? Min(guard_, bound) : bound;
  }

  // As for the digits of a number, the largest factor first. Where the others may add up to more
  // than one step of it, several values are tried.
  void SolveOne(const Equation& equation) {
    Index total = equation.total;
    std::vector<std::pair<int, int64_t>> open;
    int64_t reach = 0;
    for (const auto& [unknown, factor] : equation.factors) {
      if (values_.contains(unknown)) {
        total = total - values_.at(unknown) * factor;
        continue;
      }
      // One with a negative factor is counted from its end.
      total = total - std::min<int64_t>(factor, 0) * (sizes_[unknown] - 1);
      reach += std::abs(factor) * (sizes_[unknown] - 1);
      open.emplace_back(unknown, factor);
    }
    std::ranges::sort(open, {}, [&](const auto& entry) {
      return std::tuple(-std::abs(entry.second), sizes_[entry.first], entry.first);
    });
    for (const auto& [unknown, factor] : open) {
      const int64_t step = std::abs(factor);
      const int64_t size = sizes_[unknown];
      reach -= step * (size - 1);
      const Index tried = NewAxis(std::min(reach / step + 1, size));
      const bool tries_all = tried.max() == size - 1;
      const Index value = tries_all ? tried : total / step - tried;
      total = tries_all ? total - tried * step : total % step + tried * step;
      Require(value);
      Require(size - 1 - value);
      values_[unknown] = factor > 0 ? value : size - 1 - value;
    }
    Require(total);
    Require(total * -1);
  }

  Shape sizes_;  // Of the unknowns.
  std::map<std::pair<Index, int64_t>, int> quotients_;
  std::vector<Equation> equations_;
  bool bends_ = false;
  std::map<int, Index> values_;
  Region box_;
  Shape padded_;
  Shape shape_;
  Index guard_ = 0;
};

}  // namespace

// The view is cut where a guard, a minimum or a maximum changes sides, and each piece is solved.
std::optional<std::vector<Readers>> Inverted(const prim::View& view, const Shape& shape) {
  if (view.lookup) return std::nullopt;
  std::vector<Readers> all;
  std::vector<Region> pieces = {Region::Whole(shape)};
  for (int count = 1; !pieces.empty();) {
    const Region piece = pieces.back();
    pieces.pop_back();
    Coords at = AxesOf(piece.shape);
    for (int axis = 0; axis < piece.rank(); ++axis) at[axis] = at[axis] + piece.start[axis];
    const Index guard = view.guard.value_or(0).Substitute(at);
    if (guard.max() < 0) continue;
    const Coords index = Substitute(view.index, at);
    const Coords bounds = BoundsOf(guard);
    std::optional<Cut> cut;
    for (const Index& bound : bounds) cut = cut ? cut : WhereSignChanges(bound);
    for (const Index& coordinate : index) cut = cut ? cut : WhereItBends(coordinate);
    if (cut) {
      if (++count > kMostPieces) return std::nullopt;
      const auto [axis, before] = *cut;
      pieces.push_back(piece.With(axis, piece.start[axis] + before, piece.shape[axis] - before));
      pieces.push_back(piece.With(axis, piece.start[axis], before));
      continue;
    }
    const std::optional<Readers> readers = Solver(piece.shape, index).Solve(piece, guard);
    if (!readers || Elements(readers->shape) / 8 > piece.elements() + readers->box.elements())
      return std::nullopt;
    if (readers->guard.max() >= 0) all.push_back(*readers);
  }
  return all;
}

}  // namespace wavekiln::adjoint

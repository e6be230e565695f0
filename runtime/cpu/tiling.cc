#include "wavekiln/runtime/cpu/tiling.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/fuse/strides.h"

namespace wavekiln::cpu {
namespace {

// Whether the index reads the two variables only as outer * size + inner.
bool ReadsAsOne(const Index& index, int outer, int inner, int64_t size) {
  __int128 mismatch = 0;
  for (const auto& [atom, factor] : index.multiples()) {
    if (atom->kind != Index::Kind::kVariable) {
      if (!ReadsAsOne(atom->a, outer, inner, size) || !ReadsAsOne(atom->b, outer, inner, size))
        return false;
    } else if (atom->number == outer || atom->number == inner) {
      mismatch += __int128{factor} * (atom->number == outer ? -1 : size);
    }
  }
  return mismatch == 0;
}

// Lowers `least` to any period, above 1, of a quotient or a remainder in the variable.
void FindPeriod(const Index& index, int variable, int64_t& least) {
  for (const auto& [atom, unused] : index.multiples()) {
    FindPeriod(atom->a, variable, least);
    FindPeriod(atom->b, variable, least);
    if (atom->kind != Index::Kind::kQuotient && atom->kind != Index::Kind::kRemainder) continue;
    for (const auto& [inner, factor] : atom->a.multiples()) {
      if (inner->kind == Index::Kind::kVariable && inner->number == variable &&
          factor % atom->number != 0)
        least = std::min(least, atom->number / std::gcd(factor, atom->number));
    }
  }
}

int64_t TilesAlong(const Axis& axis) {
  return CeilDiv(axis.size, axis.tile) + (axis.rest > 0 ? 1 : 0);
}

}  // namespace

int64_t StrideAlong(const Index& index, const Axis& axis) {
  return StrideOf(index, axis.variable, axis.own_size, axis.unit);
}

Accesses::Accesses(const KernelCode& code) {
  const auto add = [&](const Code& phase, double weight) {
    for (const Code::Line& line : phase.lines) {
      if (line.index() != nullptr) indices_.push_back(line.index());
      if (weight > 0 && (line.as<ir::Load>() != nullptr || line.as<ir::Store>() != nullptr))
        positions_.emplace_back(line.index(), weight);
    }
  };
  add(code.store, 1);
  for (const LinkCode& link : code.links) add(link.load, 1);
  for (size_t i = 0; i < code.inputs.size(); ++i) add(code.inputs[i], i == 0 ? 1 : 0);
  for (const std::optional<FoldCode>* fold : {&code.fold, &code.means}) {
    if (!*fold) continue;
    add((*fold)->term, static_cast<double>(std::min<int64_t>((*fold)->terms, 8)));
    if ((*fold)->count) add(*(*fold)->count, 1);
  }
  double total = 0;
  for (const auto& [position, weight] : positions_) total += weight;
  for (auto& [position, weight] : positions_) weight /= total;
}

std::vector<Axis> Accesses::Collapse(const Shape& shape, const std::vector<int>& axes,
                                     Coords& variables) const {
  std::vector<Axis> joined;
  for (const int axis : axes) {
    if (shape[axis] == 1) continue;
    Axis next = {axis, shape[axis]};
    if (!joined.empty() && std::ranges::all_of(indices_, [&](const Index* index) {
          return ReadsAsOne(*index, joined.back().variable, axis, shape[axis]);
        })) {
      variables[joined.back().variable] = 0;
      next.size *= joined.back().size;
      joined.pop_back();
    }
    variables[axis] = Index::Variable(axis, next.size);
    joined.push_back(next);
  }
  return joined;
}

std::vector<Axis> Accesses::SplitPeriods(const std::vector<Axis>& axes) const {
  std::vector<Axis> split;
  for (const Axis& axis : axes) {
    int64_t period = axis.size;
    for (const Index* index : indices_) FindPeriod(*index, axis.variable, period);
    if (const int64_t count = axis.size / period; count < 2) {
      split.push_back(axis);
    } else {
      split.push_back(
          {.variable = axis.variable, .size = count, .unit = period, .rest = axis.size % period});
      split.push_back({axis.variable, period});
    }
  }
  return split;
}

double Accesses::LaneCost(const Axis& axis) const {
  // Few lanes leave vectors empty.
  double cost = axis.size < 16 ? 8.0 / static_cast<double>(axis.size) - 0.5 : 0;
  for (const auto& [position, share] : positions_) {
    const int64_t stride = StrideAlong(*position, axis);
    cost += share * (stride == 1 ? 0 : stride == 0 ? 0.25 : 1);
  }
  return cost;
}

bool Accesses::RunAlong(const Axis& axis) const {
  return std::ranges::any_of(positions_, [&](const auto& entry) {
    return StrideAlong(*entry.first, axis) == 1 &&
           entry.first->max() - entry.first->min() >= axis.size;
  });
}

double Accesses::Transposable(const Axis& lanes, const Axis& steps) const {
  double total = 0;
  for (const auto& [position, share] : positions_)
    total += StrideAlong(*position, lanes) > 1 && StrideAlong(*position, steps) == 1 ? share : 0;
  return total;
}

int64_t Accesses::LookedUpRun(const Axis& axis) const {
  for (const auto& [position, unused] : positions_) {
    if (!IsLookedUp(*position) || StrideAlong(*position, axis) != 1) continue;
    int64_t run = axis.size;
    FindPeriod(*position, axis.variable, run);
    return run;
  }
  return 0;
}

Coords VariablesOf(const KernelJob& job) {
  Coords variables = AxesOf(job.kernel.shape);
  variables.resize(kFirstLookupVariable);
  if (job.code.fold)
    variables[kTermVariable] = Index::Variable(kTermVariable, job.code.fold->terms);
  return variables;
}

std::vector<int> AxesBut(const Shape& shape, const std::vector<int>& left_out) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(left_out, axis) == 0) axes.push_back(axis);
  }
  return axes;
}

int Tiling::Widen(int axis, int most) {
  if (axis < 0) return 1;
  return axes_[axis].tile = static_cast<int>(std::clamp<int64_t>(most, 1, axes_[axis].size));
}

// Among equals, the last axis wins.
int Tiling::ChooseLanes(const Accesses& accesses, int most) {
  const auto best = std::ranges::min_element(
      axes_.rbegin(), axes_.rend(), {}, [&](const Axis& axis) { return accesses.LaneCost(axis); });
  lanes_ = static_cast<int>(axes_.rend() - best) - 1;
  return Widen(lanes_, most);
}

int Tiling::ChooseSteps(const Accesses& accesses, int most) {
  std::pair<double, int64_t> best = {-1, 0};
  for (int axis = 0; axis < std::ssize(axes_); ++axis) {
    if (axis == lanes_) continue;
    const std::pair merit(lanes_ >= 0 ? accesses.Transposable(axes_[lanes_], axes_[axis]) : 0,
                          std::min<int64_t>(axes_[axis].size, most));
    if (merit >= best) std::tie(best, steps_) = std::pair(merit, axis);
  }
  return Widen(steps_, most);
}

void Tiling::Fill(const Accesses& accesses, int capacity) {
  // A transposed tile should use whole cache lines both ways.
  constexpr int kTransposedSteps = 64;
  ChooseSteps(accesses, capacity / ChooseLanes(accesses, capacity));
  if (steps_ < 0 || accesses.Transposable(axes_[lanes_], axes_[steps_]) == 0) return;
  const auto steps = std::bit_ceil<unsigned>(Widen(steps_, kTransposedSteps));
  Widen(steps_, capacity / Widen(lanes_, std::max<int>(capacity / steps, 16)));
}

int64_t Tiling::count() const {
  int64_t count = 1;
  for (const Axis& axis : axes_) count *= TilesAlong(axis);
  return count;
}

Tile Tiling::Enter(int64_t number, Machine& machine) const {
  std::array<int64_t, size_t{2}* kMaxRank> places = {};
  for (size_t i = axes_.size(); i-- > 0;) {
    const int64_t count = TilesAlong(axes_[i]);
    places[i] = number % count * axes_[i].tile;
    number /= count;
    machine.variable(axes_[i].variable) = {};
  }
  Tile tile = {1, 1};
  int64_t rest = 0;  // If the tile lies there.
  for (int i = 0; i < std::ssize(axes_); ++i) {
    const Axis& axis = axes_[i];
    const int64_t first = std::min(places[i], axis.size);
    const int64_t left = (rest > 0 ? rest : axis.size) - first;
    if (rest > 0 && left <= 0) return {0, 0};
    rest = first == axis.size ? axis.rest : 0;
    Pattern& pattern = machine.variable(axis.variable);
    pattern.base += first * axis.unit;
    if (const auto size = static_cast<int>(std::min<int64_t>(axis.tile, left)); size > 1) {
      (i == lanes_ ? pattern.lane : pattern.step) = axis.unit;
      (i == lanes_ ? tile.lanes : tile.steps) = size;
    }
  }
  return tile;
}

std::string DescribeTiles(Tile tile) {
  return absl::StrCat("tiles of ", tile.steps, " x ", tile.lanes);
}

}  // namespace wavekiln::cpu

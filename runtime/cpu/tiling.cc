#include "wavekiln/runtime/cpu/tiling.h"

#include <algorithm>
#include <bit>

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

int64_t StrideAlong(const Index& index, const Axis& axis) {
  return StrideOf(index, axis.variable, axis.own_size);
}

}  // namespace

Accesses::Accesses(const KernelCode& code) {
  const auto add = [&](const Code& phase, double weight) {
    for (const Code::Line& line : phase.lines) {
      if (line.index() != nullptr) indices_.push_back(line.index());
      if (line.as<ir::Load>() != nullptr || line.as<ir::Store>() != nullptr)
        positions_.emplace_back(line.index(), weight);
    }
  };
  add(code.store, 1);
  for (const LinkCode& link : code.links) add(link.load, 1);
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

double Accesses::LaneCost(const Axis& axis) const {
  // Few lanes leave vectors empty.
  double cost = axis.size < 16 ? 8.0 / static_cast<double>(axis.size) - 0.5 : 0;
  for (const auto& [position, share] : positions_) {
    const int64_t stride = StrideAlong(*position, axis);
    cost += share * (stride == 1 ? 0 : stride == 0 ? 0.25 : 1);
  }
  return cost;
}

double Accesses::Transposable(const Axis& lanes, const Axis& steps) const {
  double total = 0;
  for (const auto& [position, share] : positions_)
    total += StrideAlong(*position, lanes) > 1 && StrideAlong(*position, steps) == 1 ? share : 0;
  return total;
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
  for (const Axis& axis : axes_) count *= CeilDiv(axis.size, axis.tile);
  return count;
}

Tile Tiling::Enter(int64_t number, Machine& machine) const {
  Tile tile = {1, 1};
  for (int i = static_cast<int>(axes_.size()) - 1; i >= 0; --i) {
    const Axis& axis = axes_[i];
    const int64_t count = CeilDiv(axis.size, axis.tile);
    const int64_t first = number % count * axis.tile;
    number /= count;
    const auto size = static_cast<int>(std::min<int64_t>(axis.tile, axis.size - first));
    Pattern& pattern = machine.variable(axis.variable) = {first};
    if (size > 1) {
      (i == lanes_ ? pattern.lane : pattern.step) = 1;
      (i == lanes_ ? tile.lanes : tile.steps) = size;
    }
  }
  return tile;
}

std::string DescribeTiles(Tile tile) {
  return absl::StrCat("tiles of ", tile.steps, " x ", tile.lanes);
}

}  // namespace wavekiln::cpu

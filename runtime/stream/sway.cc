#include "wavekiln/runtime/stream/sway.h"

#include <algorithm>
#include <cmath>

namespace wavekiln {
namespace {

const Region& ReaderIn(const Edge& edge, const Needs& needs) {
  return edge.reader ? *needs.of[*edge.reader] : needs.patch;
}

// The edge's variables, at the first element of its reader.
Shape CornerOf(const Edge& edge, const Needs& needs) {
  Shape corner;
  for (const Edge::Variable& variable : edge.variables)
    corner.push_back(variable.axis ? ReaderIn(edge, needs).start[*variable.axis] - variable.origin
                                   : 0);
  return corner;
}

bool IsVariable(const Index::Multiple& multiple) {
  return multiple.atom->kind == Index::Kind::kVariable;
}

// Whether the coordinate, counted from the start of the source's part, differs among patches.
bool Differs(const Edge& edge, int axis, const Motions& motions) {
  const Index& coordinate = edge.index[axis];
  const double own = edge.MotionOf(coordinate)->sway;
  const double sway = motions.of(edge.source)[axis].sway;
  if (own == 0 && sway == 0) return false;
  return own != sway || !motions.IsReadOnce(edge.source) ||
         !std::ranges::all_of(coordinate.multiples(), IsVariable);
}

// A flat position as the sum of a table and of what is the same in all patches.
struct Split {
  Index same;
  std::optional<int> along = {};  // The variable that the table has an entry for each value of.
};

std::optional<Split> SplitOf(const Edge& edge, const Index& position, const Coords& at) {
  Split split;
  for (const Index::Multiple& multiple : position.multiples()) {
    const Index part = Index::OfMultiple(multiple);
    if (IsVariable(multiple) || edge.MotionOf(part)->sway == 0) {
      split.same = split.same + part.Substitute(at);
      continue;
    }
    for (const int variable : part.Variables()) {
      if (split.along.value_or(variable) != variable) return std::nullopt;
      split.along = variable;
    }
  }
  split.same = split.same - split.same.min();
  return split;
}

}  // namespace

Needs Roomy(const Program& program, const Motions& motions, Needs needs) {
  for (ValueId id = 0; id < program.size(); ++id) {
    for (int axis = 0; needs.of[id] && axis < needs.of[id]->rank(); ++axis)
      needs.of[id]->shape[axis] += 2 * std::llround(std::ceil(motions.of(id)[axis].sway));
  }
  return needs;
}

std::optional<SwayingView> ViewAlong(const Edge& edge, const Motions& motions, const Needs& roomy) {
  const Region& source = *roomy.of[edge.source];
  const Shape corner = CornerOf(edge, roomy);
  SwayingView result;
  Coords at;
  for (const Edge::Variable& variable : edge.variables) {
    result.shape.push_back(variable.axis ? ReaderIn(edge, roomy).shape[*variable.axis]
                                         : variable.size);
    at.push_back(Index::Variable(std::ssize(at), result.shape.back()) + corner[at.size()]);
  }
  // The axes that differ are taken as one.
  std::vector<int> axes;
  Coords coordinates;
  Shape sizes;
  for (int axis = 0; axis < source.rank(); ++axis) {
    result.view.index.push_back(
        Clamp(edge.index[axis].Substitute(at) - source.start[axis], source.shape[axis]));
    if (!Differs(edge, axis, motions)) continue;
    axes.push_back(axis);
    coordinates.push_back(edge.index[axis]);
    sizes.push_back(source.shape[axis]);
  }
  if (axes.empty()) return result;

  const Index position = Flatten(coordinates, sizes);
  const std::optional<Split> split = SplitOf(edge, position, at);
  const int64_t total = Elements(sizes);
  if (!split || total > INT32_MAX) return std::nullopt;
  const bool has_room = std::ranges::any_of(
      split->same.Variables(), [&](int id) { return edge.variables[id].motion.sway > 0; });
  result.view.lookup_size = total - (has_room ? 0 : split->same.max());
  result.view.lookup = Coords{split->along ? AxesOf(result.shape)[*split->along] : 0};
  const Index found = Index::Variable(std::ssize(at), result.view.lookup_size);
  for (size_t i = 0;
       const Index& coordinate : Unflatten(Min(found + split->same, total - 1), sizes))
    result.view.index[axes[i++]] = coordinate;

  const int64_t entries = split->along ? result.shape[*split->along] : 1;
  result.table = [=](const Needs& needs) {
    int64_t first = 0;
    for (size_t i = 0; i < axes.size(); ++i)
      first = first * sizes[i] + needs.of[edge.source]->start[axes[i]];
    Shape far = CornerOf(edge, needs);
    Shape near(far.size());
    std::vector<int32_t> table(entries);
    for (int32_t& entry : table) {
      entry = static_cast<int32_t>(std::clamp<int64_t>(
          position.Evaluate(far) - first - split->same.Evaluate(near), 0, total));
      if (!split->along) break;
      ++far[*split->along];
      ++near[*split->along];
    }
    return Tensor(table);
  };
  return result;
}

}  // namespace wavekiln

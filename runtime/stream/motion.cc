#include "wavekiln/runtime/stream/motion.h"

#include <algorithm>
#include <cmath>

namespace wavekiln {
namespace {

// A longer axis is one of time.
constexpr int64_t kLongestWhole = 1 << 24;

std::vector<std::optional<int>> EachAxis(int rank) {
  std::vector<std::optional<int>> axes;
  while (std::ssize(axes) < rank) axes.emplace_back(axes.size());
  return axes;
}

std::optional<Motion> MotionOfAtom(const Edge& edge, const Index::Atom& atom) {
  using enum Index::Kind;
  if (atom.kind == kVariable) return edge.variables[atom.number].motion;
  const std::optional<Motion> a = edge.MotionOf(atom.a);
  const std::optional<Motion> b = edge.MotionOf(atom.b);
  if (!a || !b) return std::nullopt;
  if (atom.kind == kMin || atom.kind == kMax) {
    if (a->rate != 0 || b->rate != 0) return std::nullopt;
    return Motion{0, a->moves() || b->moves() ? static_cast<double>(atom.max - atom.min) : 0};
  }
  const auto divisor = static_cast<double>(atom.number);
  const bool is_in_step = a->sway == 0 && std::fmod(a->rate, divisor) == 0;
  if (atom.kind == kRemainder) return Motion{0, is_in_step ? 0 : divisor};
  return Motion{a->rate / divisor, is_in_step ? 0 : a->sway / divisor + 1};
}

}  // namespace

std::optional<Motion> Edge::MotionOf(const Index& expression) const {
  Motion sum;
  for (const auto& [atom, factor] : expression.multiples()) {
    const std::optional<Motion> part = MotionOfAtom(*this, *atom);
    if (!part) return std::nullopt;
    sum.rate += part->rate * factor;
    sum.sway += part->sway * static_cast<double>(std::abs(factor));
  }
  return sum;
}

Motions::Motions(const Program& program, const Pass& pass, int64_t first)
    : program_(&program),
      hull_(FindNeeds(program, pass,
                      Hull(pass.PatchAt(first), pass.PatchAt(pass.PatchCount() / 2 + 1)))),
      patch_(pass.domain.size()),
      motions_(program.size()),
      readers_(program.size()) {
  patch_[pass.inner_axis].rate = pass.patch[pass.inner_axis];
}

std::optional<Motions> Motions::From(const Program& program, Pass& pass, int64_t first) {
  while (true) {
    const size_t whole = pass.whole.size();
    Motions motions(program, pass, first);
    if (!motions.FollowAll(pass)) return std::nullopt;
    if (pass.whole.size() == whole) return motions;
  }
}

Edge Motions::Along(std::optional<ValueId> reader, ValueId source,
                    const std::vector<std::optional<int>>& axes) const {
  const Region& region = reader ? *hull_.of[*reader] : hull_.patch;
  const std::vector<Motion>& motions = reader ? motions_[*reader] : patch_;
  Edge edge = {reader, source, {}, {}};
  for (int id = 0; const std::optional<int> axis : axes) {
    const Edge::Variable& variable = edge.variables.emplace_back(
        axis ? Edge::Variable{axis, region.start[*axis], region.shape[*axis], motions[*axis]}
             : Edge::Variable{axis, 0, (*program_)[source].type.shape[id]});
    edge.index.push_back(Index::Variable(id++, variable.size) + variable.origin);
  }
  return edge;
}

Edge Motions::RootOf(ValueId id) const {
  return Along(std::nullopt, id, EachAxis(hull_.patch.rank()));
}

std::optional<Edge> Motions::EdgeOf(ValueId reader, size_t i) const {
  const Program::Node& node = (*program_)[reader];
  // No patch here takes a first state from the program, unless each does.
  Region region = *hull_.of[reader];
  if (const std::optional<int> axis = RunningAxis(node); axis && motions_[reader][*axis].moves())
    ++region.start[*axis];
  if (!RegionRead(*program_, reader, region, i)) return std::nullopt;
  if (node.as<prim::View>() == nullptr)
    return Along(reader, node.inputs[i], AxesRead(*program_, reader, i));

  Edge edge = Along(reader, node.inputs[i], EachAxis(node.type.rank()));
  const prim::View view = ViewOf(*node.as<prim::View>(), region);
  if (i == 0) edge.index = view.index;
  if (i == 0 && view.lookup) edge.variables.push_back({std::nullopt, 0, view.lookup_size});
  if (view.lookup && i + 1 == node.inputs.size()) edge.index = *view.lookup;
  return edge;
}

bool Motions::Follow(const Edge& edge) {
  std::vector<Motion>& known = motions_[edge.source];
  const bool is_first = readers_[edge.source]++ == 0;
  known.resize(edge.index.size());
  for (size_t axis = 0; axis < known.size(); ++axis) {
    const std::optional<Motion> motion = edge.MotionOf(edge.index[axis]);
    if (!motion ||
        (!is_first && std::abs(motion->rate - known[axis].rate) > 1e-15 * std::abs(motion->rate)))
      return false;
    known[axis] = {motion->rate, std::max(motion->sway, known[axis].sway)};
    sways_ = sways_ || motion->sway > 0;
  }
  return true;
}

bool Motions::FollowAll(Pass& pass) {
  const Program& program = *program_;
  std::vector<ValueId> roots = pass.stored;
  for (const ValueId fold : pass.folds)
    roots.insert(roots.end(), program[fold].inputs.begin(), program[fold].inputs.end());
  for (const ValueId id : roots) Follow(RootOf(id));
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    if (readers_[id] == 0) continue;
    const Program::Node& node = program[id];
    for (int axis = 0; Motion & motion : motions_[id]) {
      if (motion.rate < 0) return false;
      if (motion.rate == 0 && motion.sway > 0) {
        if (node.type.shape[axis] > kLongestWhole) return false;
        pass.whole.emplace(id, axis);
        motion = {};
      }
      ++axis;
    }
    if (pass.given[id]) continue;
    if (const auto* view = node.as<prim::View>(); view != nullptr && view->guard) {
      const Index guard = *ViewOf(*view, *hull_.of[id]).guard;
      const std::optional<Motion> motion =
          Along(id, id, EachAxis(node.type.rank())).MotionOf(guard);
      if (guard.min() < 0 && guard.max() >= 0 && (!motion || motion->moves())) return false;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (const std::optional<Edge> edge = EdgeOf(id, i); edge && !Follow(*edge)) return false;
    }
  }
  return true;
}

}  // namespace wavekiln

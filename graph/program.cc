#include "wavekiln/graph/program.h"

#include <algorithm>

namespace wavekiln {

bool prim::Loop::operator==(const Loop& other) const {
  return states == other.states && streams == other.streams &&
         (step == other.step || HaveSameWork(*step, *other.step));
}

std::vector<Expr*> ExprsOf(Primitive& primitive) {
  if (auto* map = std::get_if<prim::Map>(&primitive)) return {&map->expr};
  prim::Folding* fold = std::get_if<prim::Reduce>(&primitive);
  if (fold == nullptr) fold = std::get_if<prim::Scan>(&primitive);
  if (fold == nullptr) return {};
  return {&fold->term, &fold->identity, &fold->combine, &fold->finish};
}

std::vector<ValueId> ResultsOf(const Program& program) {
  std::vector<ValueId> results;
  for (const auto* list : {&program.outputs, &program.checks}) {
    for (const Program::Named& result : *list) results.push_back(result.value);
  }
  return results;
}

std::vector<bool> Ancestry(const Program& program, const std::vector<ValueId>& values,
                           const std::vector<bool>& given) {
  std::vector<bool> marked(program.size());
  for (std::vector<ValueId> pending = values; !pending.empty();) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (marked[id]) continue;
    marked[id] = true;
    if (!given.empty() && given[id]) continue;
    pending.insert(pending.end(), program[id].inputs.begin(), program[id].inputs.end());
  }
  return marked;
}

std::vector<int> FoldedAxes(const Program& program, ValueId reduce) {
  if (const auto* scan = program[reduce].as<prim::Scan>()) return {scan->axis};
  return program[reduce].as<prim::Reduce>()->axes;
}

Shape FoldedShape(const Program& program, ValueId reduce) {
  const Shape& whole = program[program[reduce].inputs[0]].type.shape;
  Shape folded;
  for (const int axis : FoldedAxes(program, reduce)) folded.push_back(whole[axis]);
  return folded;
}

Shape FftLengths(const Program& program, ValueId fft) {
  const auto& transform = *program[fft].as<prim::Fft>();
  const Shape& shape = program[transform.inverse ? fft : program[fft].inputs[0]].type.shape;
  return {shape.end() - transform.rank, shape.end()};
}

Coords TermCoords(const Program& program, ValueId reduce, const Coords& at, const Index& position) {
  const std::vector<int> axes = FoldedAxes(program, reduce);
  const Coords folded = Unflatten(position, FoldedShape(program, reduce));
  Coords coords = at;
  if (program[reduce].as<prim::Scan>() != nullptr) coords.erase(coords.begin() + axes[0]);
  for (size_t i = 0; i < axes.size(); ++i) coords.insert(coords.begin() + axes[i], folded[i]);
  return coords;
}

std::optional<int> RunningAxis(const Program::Node& node) {
  if (const auto* scan = node.as<prim::Scan>()) return scan->axis;
  const auto* cascade = node.as<prim::Cascade>();
  if ((cascade != nullptr && !cascade->gives_states) || node.as<prim::Loop>() != nullptr)
    return node.type.rank() - 1;
  return std::nullopt;
}

std::vector<std::optional<int>> AxesRead(const Program& program, ValueId id, size_t i) {
  const Program::Node& node = program[id];
  const int rank = program[node.inputs[i]].type.rank();
  int followed = rank;  // The first axes.
  if (const auto* fft = node.as<prim::Fft>()) followed -= fft->rank;
  if (node.is_shuffle()) followed = node.type.rank() - 1;
  if (const auto* cascade = node.as<prim::Cascade>())
    followed = i == 1 ? 0 : rank - (i > 0 || cascade->gives_states ? 1 : 0);
  if (const auto* loop = node.as<prim::Loop>()) {
    const auto number = static_cast<int>(i);
    followed = number < loop->states                   ? node.type.rank() - 1
               : number < loop->states + loop->streams ? node.type.rank()
                                                       : 0;
  }
  const auto* reduce = node.as<prim::Reduce>();
  const bool folds = reduce != nullptr && !(reduce->ragged && i + 1 == node.inputs.size());
  std::vector<std::optional<int>> axes(rank);
  for (int axis = 0, own = 0; axis < followed; ++axis) {
    if (!folds || !std::ranges::binary_search(reduce->axes, axis)) axes[axis] = own++;
  }
  return axes;
}

int InputNumber(const prim::Input& input) { return std::stoi(input.name); }

bool HaveSameWork(const Program& a, const Program& b) {
  const auto same_node = [](const Program::Node& x, const Program::Node& y) {
    return x.type == y.type && x.inputs == y.inputs && x.primitive == y.primitive;
  };
  return std::ranges::equal(a.nodes, b.nodes, same_node) && ResultsOf(a) == ResultsOf(b);
}

bool IsReshape(const Program& program, ValueId id) {
  const Program::Node& node = program[id];
  const auto* view = node.as<prim::View>();
  if (view == nullptr || node.inputs.size() != 1) return false;
  const TensorType& source = program[node.inputs[0]].type;
  return source.elements() == node.type.elements() &&
         view->index == Unflatten(Flatten(AxesOf(node.type.shape), node.type.shape), source.shape);
}

}  // namespace wavekiln

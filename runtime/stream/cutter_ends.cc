// Cuts what must know where the recording ends: paddings, and the totals of folds.

#include <algorithm>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/runtime/stream/cutter.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {
namespace {

// Writes the index's value for each of `values`, from `first` on. Runs of 1, 2, 3 are found by
// halving.
void Tabulate(const Index& index, int variable, int64_t first, int64_t offset,
              std::span<int32_t> values) {
  if (values.empty()) return;
  Coords at(variable + 1);
  at[variable] = Index::Variable(0, std::ssize(values)) + first;
  const Index part = index.Substitute(at) - offset;
  const auto narrow = [](int64_t value) {
    return static_cast<int32_t>(std::clamp<int64_t>(value, -(1 << 30), 1 << 30));
  };
  const int64_t start = part.Evaluate(std::array<int64_t, 1>{0});
  for (const int64_t slope : {0, 1, -1}) {
    if (part != Index::Variable(0, std::ssize(values)) * slope + start) continue;
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = narrow(start + slope * i);
    return;
  }
  const auto half = static_cast<int64_t>(values.size() / 2);
  Tabulate(index, variable, first, offset, values.first(half));
  Tabulate(index, variable, first + half, offset, values.subspan(half));
}

}  // namespace

bool Cutter::IsAlike(ValueId id) const {
  const Program::Node& node = program_[id];
  if (node.primitive != (*actual_)[id].primitive) return false;
  if (node.is_shuffle()) {
    return std::ranges::all_of(std::array{id, node.inputs[0]}, [&](ValueId value) {
      return program_[value].type.shape.back() == (*actual_)[value].type.shape.back();
    });
  }
  if (node.as<prim::Fft>() != nullptr) return FftLengths(program_, id) == FftLengths(*actual_, id);
  return node.as<prim::Reduce>() == nullptr ||
         FoldedShape(program_, id) == FoldedShape(*actual_, id);
}

bool Cutter::AddTotals(size_t fold, const Region& patch) {
  const ValueId id = pass_.folds[fold];
  const prim::Reduce& reduce = *program_[id].as<prim::Reduce>();
  Values inputs;
  for (const ValueId input : program_[id].inputs) inputs.push_back(Root(input, patch));
  const Shape& whole =
      (actual_ != nullptr ? *actual_ : program_)[program_[id].inputs[0]].type.shape;
  const auto along = [&](int axis, const Value& line) {
    return Viewed(line, patch.shape, [&](const Coords& at) { return Coords{at[axis]}; });
  };

  std::optional<Value> position;
  std::optional<Value> is_real;
  int64_t stride = 1;
  for (auto axis = reduce.axes.rbegin(); axis != reduce.axes.rend(); stride *= whole[*axis++]) {
    if (UsesPosition(reduce.term)) {
      std::vector<int32_t> line(patch.shape[*axis]);
      for (int64_t i = 0; i < std::ssize(line); ++i)
        line[i] = static_cast<int32_t>((patch.start[*axis] + i) * stride);
      const Value part = along(*axis, AddTable(Tensor(line)));
      position = position
                     ? Map({*position, part}, [](const Terms& t) { return term::Add(t[0], t[1]); })
                     : part;
    }
    if (actual_ != nullptr && whole[*axis] != pass_.domain[*axis]) {
      std::vector<int32_t> line(patch.shape[*axis]);
      std::fill_n(line.begin(), std::min(whole[*axis] - patch.start[*axis], patch.shape[*axis]), 1);
      is_real = along(*axis, AddTable(Tensor(line)));
    }
  }
  for (size_t field = 0; field < reduce.identity.results.size(); ++field)
    AddOutput(Block::TotalName(fold, field),
              PartialTotal(reduce, inputs, static_cast<int>(field), position, is_real));
  return actual_ == nullptr || (reduce.term == (*actual_)[id].folding()->term &&
                                reduce.combine == (*actual_)[id].folding()->combine);
}

std::optional<Value> Cutter::EdgeView(ValueId id, const Region& region) {
  const Program::Node& node = program_[id];
  const auto* endless = node.as<prim::View>();
  const auto* actual = (*actual_)[id].as<prim::View>();
  if (endless == nullptr || actual == nullptr || actual->lookup || !needs_.of[node.inputs[0]] ||
      (actual->guard && !program_[node.inputs[1]].is_fill()))
    return std::nullopt;
  const Region& source = *needs_.of[node.inputs[0]];
  const auto axis =
      static_cast<int>(std::ranges::mismatch(node.type.shape, (*actual_)[id].type.shape).in1 -
                       node.type.shape.begin());
  if (axis == region.rank() || source.rank() != region.rank()) return std::nullopt;
  Coords others = actual->index;
  others[axis] = endless->index[axis];
  const auto is_along = [&](const Index& index) {
    return std::ranges::all_of(index.Variables(), [&](int variable) { return variable == axis; });
  };
  if (others != endless->index || !is_along(actual->index[axis]) ||
      !is_along(actual->guard.value_or(0)))
    return std::nullopt;

  std::vector<int32_t> places(region.shape[axis]);
  const auto real = std::span(places).first(std::clamp<int64_t>(
      (*actual_)[id].type.shape[axis] - region.start[axis], 0, region.shape[axis]));
  std::vector<int32_t> guards(real.size());
  Tabulate(actual->index[axis], axis, region.start[axis], source.start[axis], real);
  Tabulate(actual->guard.value_or(0), axis, region.start[axis], 0, guards);
  for (size_t i = 0; i < real.size(); ++i) {
    if (guards[i] >= 0 && (real[i] < 0 || real[i] >= source.shape[axis])) return std::nullopt;
    if (guards[i] < 0) real[i] = -1;
  }

  const Value table = AddTable(Tensor(places));
  prim::View view = {Relative(ViewOf(*endless, region).index, source),
                     {},
                     Coords{AxesOf(region.shape)[axis]},
                     source.shape[axis]};
  view.index[axis] = Index::Variable(region.rank(), source.shape[axis]);
  const Value found = builder_.Add(std::move(view), {*values_[node.inputs[0]], table},
                                   {node.type.dtype, region.shape});
  if (!actual->guard) return found;
  const Term fill = program_[node.inputs[1]].as<prim::Map>()->expr.Apply({})[0];
  return Map(
      {found, Viewed(table, region.shape, [&](const Coords& at) { return Coords{at[axis]}; })},
      [&](const Terms& t) {
        return term::Select(term::Less(t[1], term::Number(0, t[1])), fill, t[0]);
      });
}

}  // namespace wavekiln

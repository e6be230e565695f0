#include "wavekiln/runtime/stream/cutter.h"

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/term_math.h"

namespace wavekiln {
namespace {

// A smaller constant is kept whole, since parts of it would each be one more input.
constexpr int64_t kLargeConstant = 1 << 12;

}  // namespace

std::optional<Block> Cutter::Cut(const Region& patch) && {
  for (ValueId id = 0; id < program_.size(); ++id) {
    if (!needs_.of[id]) continue;
    builder_.set_origin(program_[id].origin);
    if (!(values_[id] = Compute(id, *needs_.of[id]))) return std::nullopt;
  }
  for (size_t i = 0; i < pass_.stored.size(); ++i)
    AddOutput(Block::StoredName(i), Root(pass_.stored[i], patch));
  for (size_t i = 0; i < pass_.folds.size(); ++i) {
    builder_.set_origin(program_[pass_.folds[i]].origin);
    if (!AddTotals(i, patch)) return std::nullopt;
  }
  return has_failed_ ? std::nullopt : std::optional(std::move(block_));
}

std::pair<std::string, Value> Cutter::AddInput(const TensorType& type) {
  std::string name = absl::StrCat("in", block_.program.signature.inputs.size());
  block_.program.signature.inputs.emplace(name, type);
  const Value value = builder_.Add(prim::Input{name}, {}, type);
  return {std::move(name), value};
}

Value Cutter::AddTable(Tensor table) {
  const auto [name, value] = AddInput(table.type());
  block_.tables.emplace(name, std::move(table));
  return value;
}

Value Cutter::AddMovingTable(TableMaker make) {
  const Value table = AddTable(make(needs_));
  block_.makers.emplace(block_.program[table.id()].as<prim::Input>()->name, std::move(make));
  return table;
}

void Cutter::AddCarry(const std::string& key, const Value& value) {
  const std::string name = absl::StrCat("carry", block_.carries.size());
  block_.carries.emplace(name, key);
  AddOutput(name, value);
}

Value Cutter::AddSeed(const std::string& key, const TensorType& type) {
  const auto [name, seed] = AddInput(type);
  block_.seeds.emplace(name, key);
  return seed;
}

void Cutter::AddOutput(const std::string& name, const Value& value) {
  block_.program.outputs.push_back({name, value.id()});
  block_.program.signature.outputs.emplace(name, value.type());
}

Value Cutter::Shifted(const Value& value, const Region& has, const Region& wanted) {
  return Viewed(value, wanted.shape, [&](Coords at) {
    for (int axis = 0; axis < wanted.rank(); ++axis)
      at[axis] = at[axis] + wanted.start[axis] - has.start[axis];
    return at;
  });
}

Value Cutter::Part(ValueId id, const Region& wanted) const {
  return Shifted(*values_[id], *needs_.of[id], wanted);
}

Value Cutter::Through(const Edge& edge, const Value& source) {
  std::optional<SwayingView> found = ViewAlong(edge, *swaying_, needs_);
  has_failed_ = has_failed_ || !found;
  if (!found) return source;
  auto& [shape, view, table] = *found;
  const int64_t own = std::ssize(shape);
  for (size_t axis = view.index.size(); std::cmp_less(axis, source.rank()); ++axis)
    shape.push_back(source.shape()[axis]);
  const Coords axes = AxesOf(shape);
  Coords variables(axes.begin(), axes.begin() + own);
  variables.push_back(Index::Variable(std::ssize(shape), view.lookup_size));
  view.index = Substitute(view.index, variables);
  view.index.insert(view.index.end(), axes.begin() + own, axes.end());
  if (!table || source.AsFill())
    return Viewed(source, shape, [&](const Coords&) { return found->view.index; });
  return builder_.Add(view, {source, AddMovingTable(table)}, {source.dtype(), shape});
}

Value Cutter::Through(const Edge& edge) { return Through(edge, *values_[edge.source]); }

Value Cutter::Root(ValueId id, const Region& patch) {
  return swaying_ != nullptr ? Through(swaying_->RootOf(id)) : Part(id, patch);
}

Values Cutter::InputsOf(ValueId id, const Region& region) {
  Values inputs;
  for (size_t i = 0; i < program_[id].inputs.size(); ++i) {
    if (const std::optional<Region> read = RegionRead(program_, id, region, i))
      inputs.push_back(swaying_ != nullptr ? Through(*swaying_->EdgeOf(id, i))
                                           : Part(program_[id].inputs[i], *read));
  }
  return inputs;
}

Value Cutter::CutIota(ValueId id, int64_t count) {
  const Value first =
      AddMovingTable([id](const Needs& needs) { return Tensor(needs.of[id]->start); });
  return Map({builder_.Iota(count), Broadcast(first, {count})},
             [](const Terms& t) { return term::Add(t[0], t[1]); });
}

std::optional<Value> Cutter::Compute(ValueId id, const Region& region) {
  const Program::Node& node = program_[id];
  const TensorType type = {node.type.dtype, region.shape};
  if (pass_.given[id]) {
    const auto [name, value] = AddInput(type);
    block_.reads.emplace(name, Block::Read{id, region});
    return value;
  }
  if (actual_ != nullptr && !IsAlike(id)) return EdgeView(id, region);
  if (const auto* constant = node.as<prim::Constant>()) {
    const Region whole = Region::Whole(node.type.shape);
    if (region != whole && whole.elements() > kLargeConstant)
      return AddTable(Reframed(constant->value, whole, region));
    return Shifted(builder_.Constant(constant->value), whole, region);
  }
  if (node.as<prim::Iota>() != nullptr) return CutIota(id, region.shape[0]);
  if (node.as<prim::View>() != nullptr)
    return swaying_ != nullptr ? CutSwayingView(id, region) : CutView(id, region);
  if (node.as<prim::Scan>() != nullptr) return CutScan(id, region);
  if (node.as<prim::Loop>() != nullptr) return CutLoop(id, region);
  if (node.as<prim::Trace>() != nullptr) return CutTrace(id, region);
  if (RunningAxis(node)) return CutCascade(id, region);
  return builder_.Add(node.primitive, InputsOf(id, region), type);
}

Value Cutter::CutView(ValueId id, const Region& region) {
  const Program::Node& node = program_[id];
  prim::View view = ViewOf(*node.as<prim::View>(), region);
  if (view.guard && view.guard->max() < 0) return Part(node.inputs[1], region);
  if (view.guard && view.guard->min() >= 0) view.guard.reset();
  view.index = Relative(view.index, *needs_.of[node.inputs[0]]);
  Values inputs = {*values_[node.inputs[0]]};
  if (!view.guard && !view.lookup)
    return Viewed(inputs[0], region.shape, [&](const Coords&) { return view.index; });
  if (view.guard) inputs.push_back(Part(node.inputs[1], region));
  if (view.lookup) {
    view.lookup = Relative(*view.lookup, *needs_.of[node.inputs.back()]);
    inputs.push_back(*values_[node.inputs.back()]);
  }
  return builder_.Add(std::move(view), inputs, {node.type.dtype, region.shape});
}

Value Cutter::CutSwayingView(ValueId id, const Region& region) {
  const Program::Node& node = program_[id];
  const std::optional<Edge> source = swaying_->EdgeOf(id, 0);
  const std::optional<Edge> otherwise =
      node.as<prim::View>()->guard ? swaying_->EdgeOf(id, 1) : std::nullopt;
  if (!source) return Through(*otherwise);
  prim::View view = ViewOf(*node.as<prim::View>(), region);
  Values inputs = {Through(*source)};
  if (!otherwise && !view.lookup) return inputs[0];
  view.index = AxesOf(inputs[0].shape());
  if (otherwise) inputs.push_back(Through(*otherwise));
  if (!otherwise) view.guard.reset();
  if (view.lookup) {
    view.lookup = AxesOf(region.shape);
    inputs.push_back(Through(*swaying_->EdgeOf(id, node.inputs.size() - 1)));
  }
  return builder_.Add(std::move(view), inputs, {node.type.dtype, region.shape});
}

}  // namespace wavekiln

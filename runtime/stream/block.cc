#include "wavekiln/runtime/stream/block.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {
namespace {

// A smaller constant is kept whole, since parts of it would each be one more input.
constexpr int64_t kLargeConstant = 1 << 12;

Coords Relative(Coords coords, const Region& region) {
  for (int axis = 0; axis < region.rank(); ++axis)
    coords[axis] = Clamp(coords[axis] - region.start[axis], region.shape[axis]);
  return coords;
}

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

class Cutter {
 public:
  // With no `actual` program, nothing is padded.
  Cutter(const Program& program, const Program* actual, const Pass& pass, const Needs& needs)
      : program_(program), actual_(actual), pass_(pass), needs_(needs), values_(program.size()) {
    block_.program.origins = program.origins;
  }

  std::optional<Block> Cut(const Region& patch) && {
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (!needs_.of[id]) continue;
      builder_.set_origin(program_[id].origin);
      if (!(values_[id] = Compute(id, *needs_.of[id]))) return std::nullopt;
    }
    for (size_t i = 0; i < pass_.stored.size(); ++i)
      AddOutput(Block::StoredName(i), Part(pass_.stored[i], patch));
    for (size_t i = 0; i < pass_.folds.size(); ++i) {
      builder_.set_origin(program_[pass_.folds[i]].origin);
      if (!AddTotals(i, patch)) return std::nullopt;
    }
    return std::move(block_);
  }

 private:
  std::pair<std::string, Value> AddInput(const TensorType& type) {
    std::string name = absl::StrCat("in", block_.program.signature.inputs.size());
    block_.program.signature.inputs.emplace(name, type);
    const Value value = builder_.Add(prim::Input{name}, {}, type);
    return {std::move(name), value};
  }

  Value AddTable(Tensor table) {
    const auto [name, value] = AddInput(table.type());
    block_.tables.emplace(name, std::move(table));
    return value;
  }

  void AddOutput(const std::string& name, const Value& value) {
    block_.program.outputs.push_back({name, value.id()});
    block_.program.signature.outputs.emplace(name, value.type());
  }

  static Value Shifted(const Value& value, const Region& has, const Region& wanted) {
    return Viewed(value, wanted.shape, [&](Coords at) {
      for (int axis = 0; axis < wanted.rank(); ++axis)
        at[axis] = at[axis] + wanted.start[axis] - has.start[axis];
      return at;
    });
  }
  Value Part(ValueId id, const Region& wanted) const {
    return Shifted(*values_[id], *needs_.of[id], wanted);
  }

  Values InputsOf(ValueId id, const Region& region) const {
    Values inputs;
    for (const ValueId input : program_[id].inputs)
      inputs.push_back(Part(input, *RegionRead(program_, id, region, inputs.size())));
    return inputs;
  }

  // The int64 numbers from `first` on, where that is known only when the block runs.
  Value Count(int64_t first, int64_t count) {
    const Value offset = Broadcast(AddTable(Tensor(std::vector{first})), {count});
    return Map({builder_.Iota(count), offset},
               [](const Terms& t) { return term::Add(t[0], t[1]); });
  }

  // Whether the actual program does the same work there, if on less of it.
  bool IsAlike(ValueId id) const {
    const Program::Node& node = program_[id];
    if (node.primitive != (*actual_)[id].primitive) return false;
    if (node.as<prim::Fft>() != nullptr)
      return FftLengths(program_, id) == FftLengths(*actual_, id);
    return node.as<prim::Reduce>() == nullptr ||
           FoldedShape(program_, id) == FoldedShape(*actual_, id);
  }

  std::optional<Value> Compute(ValueId id, const Region& region) {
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
    if (node.as<prim::Iota>() != nullptr) return Count(region.start[0], region.shape[0]);
    if (node.as<prim::View>() != nullptr) return CutView(id, region);
    if (node.as<prim::Scan>() != nullptr) return CutScan(id, region);
    if (RunningAxis(node)) return CutCascade(id, region);
    return builder_.Add(node.primitive, InputsOf(id, region), type);
  }

  Value CutView(ValueId id, const Region& region) {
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

  Value CutScan(ValueId id, const Region& region) {
    const prim::Scan& scan = *program_[id].as<prim::Scan>();
    const std::string key = keys_.Of(id);
    const auto carry = needs_.carries.find(key);
    const bool is_first = region.start[scan.axis] == 0;
    if (is_first && carry == needs_.carries.end())
      return builder_.Add(scan, InputsOf(id, region), {program_[id].type.dtype, region.shape});

    std::map<int, Value> seeds;
    for (const int field : CarriedFields(scan)) {
      const Tensor identity = IdentityOf(scan, field, region.With(scan.axis, 0, 1).shape);
      const auto [name, value] = AddInput(identity.type());
      seeds.emplace(field, value);
      if (is_first) block_.tables.emplace(name, identity);
      if (!is_first) block_.seeds.emplace(name, absl::StrCat(key, " ", field));
    }
    const Values inputs = InputsOf(id, region);
    for (const auto& [field, seed] :
         carry != needs_.carries.end() ? seeds : std::map<int, Value>()) {
      const std::string name = absl::StrCat("carry", block_.carries.size());
      block_.carries.emplace(name, absl::StrCat(key, " ", field));
      AddOutput(name, Sliced(SeededScan(scan, inputs, seeds, field), scan.axis,
                             carry->second.start[scan.axis] - region.start[scan.axis], 1));
    }
    return Sliced(SeededScan(scan, inputs, seeds, std::nullopt), scan.axis, 1,
                  region.shape[scan.axis]);
  }

  Value CutCascade(ValueId id, const Region& region) {
    const int last = region.rank() - 1;
    const std::string key = keys_.Of(id);
    const auto carry = needs_.carries.find(key);
    const bool carries = carry != needs_.carries.end();
    Values inputs = InputsOf(id, region);
    const TensorType type = inputs[0].type();
    const TensorType states = {type.dtype, region.With(last, 0, 2 * inputs[1].size(0)).shape};
    if (region.start[last] > 0) {
      const auto [name, seed] = AddInput(states);
      block_.seeds.emplace(name, key);
      inputs = {inputs[0], inputs[1], seed};
    } else if (carries && inputs.size() == 2) {
      inputs.push_back(AddTable(Tensor(states)));
    }
    if (carries) {
      const std::string name = absl::StrCat("carry", block_.carries.size());
      block_.carries.emplace(name, key);
      const Value head = Sliced(inputs[0], last, 0, carry->second.start[last] - region.start[last]);
      AddOutput(name, head.elements() == 0 ? inputs[2]
                                           : builder_.Add(prim::Cascade{.gives_states = true},
                                                          {head, inputs[1], inputs[2]}, states));
    }
    return builder_.Add(prim::Cascade(), inputs, type);
  }

  bool AddTotals(size_t fold, const Region& patch) {
    const ValueId id = pass_.folds[fold];
    const prim::Reduce& reduce = *program_[id].as<prim::Reduce>();
    Values inputs;
    for (const ValueId input : program_[id].inputs) inputs.push_back(Part(input, patch));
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
        position =
            position ? Map({*position, part}, [](const Terms& t) { return term::Add(t[0], t[1]); })
                     : part;
      }
      if (actual_ != nullptr && whole[*axis] != pass_.domain[*axis]) {
        std::vector<int32_t> line(patch.shape[*axis]);
        std::fill_n(line.begin(), std::min(whole[*axis] - patch.start[*axis], patch.shape[*axis]),
                    1);
        is_real = along(*axis, AddTable(Tensor(line)));
      }
    }
    for (size_t field = 0; field < reduce.identity.results.size(); ++field)
      AddOutput(Block::TotalName(fold, field),
                PartialTotal(reduce, inputs, static_cast<int>(field), position, is_real));
    return actual_ == nullptr || (reduce.term == (*actual_)[id].folding()->term &&
                                  reduce.combine == (*actual_)[id].folding()->combine);
  }

  // A view that knows where the recording ends, such as a padding. It looks up one coordinate,
  // which is -1 where a guard gives a fill instead.
  std::optional<Value> EdgeView(ValueId id, const Region& region) {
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

  const Program& program_;
  const Program* actual_;
  const Pass& pass_;
  const Needs& needs_;
  const NodeKeys keys_{program_};
  Block block_;
  ProgramBuilder builder_{block_.program};
  std::vector<std::optional<Value>> values_;
};

}  // namespace

std::string Block::StoredName(size_t i) { return absl::StrCat("out", i); }
std::string Block::TotalName(size_t fold, size_t field) {
  return absl::StrCat("total", fold, "_", field);
}

std::vector<Tensor> Block::TotalsIn(const TensorMap& outputs, size_t fold) {
  std::vector<Tensor> fields;
  while (outputs.contains(TotalName(fold, fields.size())))
    fields.push_back(outputs.at(TotalName(fold, fields.size())));
  return fields;
}

Block CutBlock(const Program& program, const Pass& pass, const Region& patch, const Needs& needs) {
  return *Cutter(program, nullptr, pass, needs).Cut(patch);
}

std::optional<Block> CutPaddedBlock(const Program& endless, const Program& actual, const Pass& pass,
                                    const Region& patch, const Needs& needs) {
  return Cutter(endless, &actual, pass, needs).Cut(patch);
}

bool HaveSameWork(const Program& a, const Program& b) {
  const auto same_node = [](const Program::Node& x, const Program::Node& y) {
    return x.type == y.type && x.inputs == y.inputs && x.primitive == y.primitive;
  };
  return std::ranges::equal(a.nodes, b.nodes, same_node) && ResultsOf(a) == ResultsOf(b);
}

}  // namespace wavekiln

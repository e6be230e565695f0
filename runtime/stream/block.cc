#include "wavekiln/runtime/stream/block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/loops.h"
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
  // With no `actual` program, nothing is padded. With `swaying` motions, the needs are roomy.
  Cutter(const Program& program, const Program* actual, const Pass& pass, const Needs& needs,
         const Motions* swaying = nullptr)
      : program_(program),
        actual_(actual),
        pass_(pass),
        needs_(needs),
        swaying_(swaying),
        values_(program.size()) {
    block_.program.origins = program.origins;
  }

  std::optional<Block> Cut(const Region& patch) && {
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

  Value AddMovingTable(TableMaker make) {
    const Value table = AddTable(make(needs_));
    block_.makers.emplace(block_.program[table.id()].as<prim::Input>()->name, std::move(make));
    return table;
  }

  void AddCarry(const std::string& key, const Value& value) {
    const std::string name = absl::StrCat("carry", block_.carries.size());
    block_.carries.emplace(name, key);
    AddOutput(name, value);
  }

  Value AddSeed(const std::string& key, const TensorType& type) {
    const auto [name, seed] = AddInput(type);
    block_.seeds.emplace(name, key);
    return seed;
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

  // `source` stands for the edge's. It may have further axes, which are taken whole.
  Value Through(const Edge& edge, const Value& source) {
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
  Value Through(const Edge& edge) { return Through(edge, *values_[edge.source]); }
  Value Root(ValueId id, const Region& patch) {
    return swaying_ != nullptr ? Through(swaying_->RootOf(id)) : Part(id, patch);
  }

  // First states are left out where they are carried instead.
  Values InputsOf(ValueId id, const Region& region) {
    Values inputs;
    for (size_t i = 0; i < program_[id].inputs.size(); ++i) {
      if (const std::optional<Region> read = RegionRead(program_, id, region, i))
        inputs.push_back(swaying_ != nullptr ? Through(*swaying_->EdgeOf(id, i))
                                             : Part(program_[id].inputs[i], *read));
    }
    return inputs;
  }

  // Where an iota starts is known only when the block runs.
  Value CutIota(ValueId id, int64_t count) {
    const Value first =
        AddMovingTable([id](const Needs& needs) { return Tensor(needs.of[id]->start); });
    return Map({builder_.Iota(count), Broadcast(first, {count})},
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
    if (node.as<prim::Iota>() != nullptr) return CutIota(id, region.shape[0]);
    if (node.as<prim::View>() != nullptr)
      return swaying_ != nullptr ? CutSwayingView(id, region) : CutView(id, region);
    if (node.as<prim::Scan>() != nullptr) return CutScan(id, region);
    if (node.as<prim::Loop>() != nullptr) return CutLoop(id, region);
    if (node.as<prim::Trace>() != nullptr) return CutTrace(id, region);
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

  // Its index is followed first, and then any lookup and any guard.
  Value CutSwayingView(ValueId id, const Region& region) {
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

  // After how many of its elements a scan, a cascade or a loop hands on its states.
  struct Handover {
    int64_t least;
    int64_t most;
    std::optional<Value> more = {};  // If those differ: an int32 to add to the least.
  };

  std::optional<Handover> HandoverOf(ValueId id) {
    const std::string key = keys_.Of(id);
    if (!needs_.carries.contains(key)) return std::nullopt;
    const int axis = *RunningAxis(program_[id]);
    const auto count = [=](const Needs& needs) {
      return needs.carries.at(key).start[axis] - needs.of[id]->start[axis];
    };
    const Motion motion = swaying_ != nullptr ? swaying_->of(id)[axis] : Motion();
    if (motion.sway == 0) return Handover{count(needs_), count(needs_)};
    const int64_t least = std::max<int64_t>(std::llround(std::floor(motion.rate - motion.sway)), 0);
    const int64_t most = std::min<int64_t>(std::llround(std::ceil(motion.rate + motion.sway)),
                                           needs_.of[id]->shape[axis]);
    return Handover{least, most, AddMovingTable([=](const Needs& needs) {
                      return *Tensor::From<int32_t>({static_cast<int32_t>(count(needs) - least)},
                                                    {});
                    })};
  }

  // A state of a loop, whose first value is `first`.
  static Value StateAt(const Value& loop, int state, const Value& first, const Handover& handover) {
    if (handover.most == 0) return first;
    const Value stepped = TraceOf(loop, state, handover.least - 1, handover.more);
    if (handover.least > 0) return stepped;
    return Map({Broadcast(*handover.more, first.shape()), first, stepped},
               [](const Terms& t) { return term::Select(term::IsZero(t[0]), t[1], t[2]); });
  }

  Value CutScan(ValueId id, const Region& region) {
    const prim::Scan& scan = *program_[id].as<prim::Scan>();
    const std::optional<Handover> handover = HandoverOf(id);
    const bool is_first = region.start[scan.axis] == 0;
    const Values inputs = InputsOf(id, region);
    if (is_first && !handover)
      return builder_.Add(scan, inputs, {program_[id].type.dtype, region.shape});

    const auto key = [&](int field) { return absl::StrCat(keys_.Of(id), " ", field); };
    std::map<int, Value> seeds;
    for (const int field : CarriedFields(scan)) {
      const Tensor identity = IdentityOf(scan, field, region.With(scan.axis, 0, 1).shape);
      seeds.emplace(field, is_first ? AddTable(identity) : AddSeed(key(field), identity.type()));
    }
    for (const auto& [field, seed] : handover ? seeds : std::map<int, Value>()) {
      const int64_t choices = handover->most - handover->least + 1;
      const Value totals =
          Sliced(SeededScan(scan, inputs, seeds, field), scan.axis, handover->least, choices);
      prim::View pick = {AxesOf(seed.shape()), {}, Coords(), choices};
      pick.index[scan.axis] = Index::Variable(seed.rank(), choices);
      AddCarry(key(field), handover->more
                               ? builder_.Add(pick, {totals, *handover->more}, seed.type())
                               : totals);
    }
    return Sliced(SeededScan(scan, inputs, seeds, std::nullopt), scan.axis, 1,
                  region.shape[scan.axis]);
  }

  Value CutCascade(ValueId id, const Region& region) {
    const int last = region.rank() - 1;
    const std::optional<Handover> handover = HandoverOf(id);
    Values inputs = InputsOf(id, region);
    const TensorType type = {inputs[0].dtype(), region.With(last, 0, 2 * inputs[1].size(0)).shape};
    if (region.start[last] > 0) {
      inputs.push_back(AddSeed(keys_.Of(id), type));
    } else if (handover && inputs.size() == 2) {
      inputs.push_back(AddTable(Tensor(type)));
    }
    if (handover) {
      const auto [least, most, more] = *handover;
      Value states =
          least == 0
              ? inputs[2]
              : builder_.Add(prim::Cascade{.gives_states = true},
                             {Sliced(inputs[0], last, 0, least), inputs[1], inputs[2]}, type);
      if (more) {
        const absl::StatusOr<Values> rest =
            LoopedCascade({Sliced(inputs[0], last, least, most - least), inputs[1], states});
        has_failed_ = has_failed_ || !rest.ok();
        if (rest.ok())
          states = StateAt({builder_, block_.program[rest->front().id()].inputs[0]}, 0, states,
                           {0, most - least, more});
      }
      AddCarry(keys_.Of(id), states);
    }
    return builder_.Add(prim::Cascade(), inputs, inputs[0].type());
  }

  Value CutLoop(ValueId id, const Region& region) {
    const Program::Node& node = program_[id];
    const int states = node.as<prim::Loop>()->states;
    const auto key = [&](int state) { return absl::StrCat(keys_.Of(id), " ", state); };
    const std::optional<Handover> handover = HandoverOf(id);
    Values inputs = InputsOf(id, region);
    for (int i = 0; i < states && region.start.back() > 0; ++i) {
      TensorType type = program_[node.inputs[i]].type;
      std::copy_n(region.shape.begin(), region.rank() - 1, type.shape.begin());
      inputs.insert(inputs.begin() + i, AddSeed(key(i), type));
    }
    const Value loop = builder_.Add(node.primitive, inputs, {node.type.dtype, region.shape});
    for (int i = 0; i < states && handover; ++i)
      AddCarry(key(i), StateAt(loop, i, inputs[i], *handover));
    return loop;
  }

  // The loop may have run over more than this needs.
  Value CutTrace(ValueId id, const Region& region) {
    const ValueId loop = program_[id].inputs[0];
    const Value whole = TraceOf(*values_[loop], program_[id].as<prim::Trace>()->output);
    if (swaying_ != nullptr) return Through(*swaying_->EdgeOf(id, 0), whole);
    Region has = Region::Whole(whole.shape());
    std::ranges::copy(needs_.of[loop]->start, has.start.begin());
    return Shifted(whole, has, region);
  }

  bool AddTotals(size_t fold, const Region& patch) {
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
  const Motions* swaying_;
  const NodeKeys keys_{program_};
  bool has_failed_ = false;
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

void Block::MoveTo(const Needs& needs) {
  for (auto& [name, read] : reads) read.region.start = needs.of[read.value]->start;
  for (const auto& [name, make] : makers) tables.at(name) = make(needs);
}

std::optional<Block> CutSteadyBlock(const Program& program, const Pass& pass,
                                    const Motions& motions, const Needs& needs) {
  const Needs roomy = Roomy(program, motions, needs);
  return Cutter(program, nullptr, pass, roomy, motions.sways() ? &motions : nullptr)
      .Cut(needs.patch);
}

Block CutBlock(const Program& program, const Pass& pass, const Region& patch, const Needs& needs) {
  return *Cutter(program, nullptr, pass, needs).Cut(patch);
}

std::optional<Block> CutPaddedBlock(const Program& endless, const Program& actual, const Pass& pass,
                                    const Region& patch, const Needs& needs) {
  return Cutter(endless, &actual, pass, needs).Cut(patch);
}

}  // namespace wavekiln

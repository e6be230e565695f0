// Cuts scans, cascades and loops, whose states pass from one block to the next.

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/runtime/stream/cutter.h"
#include "wavekiln/runtime/stream/folds.h"

namespace wavekiln {

std::optional<Cutter::Handover> Cutter::HandoverOf(ValueId id) {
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
                    return *Tensor::From<int32_t>({static_cast<int32_t>(count(needs) - least)}, {});
                  })};
}

Value Cutter::StateAt(const Value& loop, int state, const Value& first, const Handover& handover) {
  if (handover.most == 0) return first;
  const Value stepped = TraceOf(loop, state, handover.least - 1, handover.more);
  if (handover.least > 0) return stepped;
  return Map({Broadcast(*handover.more, first.shape()), first, stepped},
             [](const Terms& t) { return term::Select(term::IsZero(t[0]), t[1], t[2]); });
}

Value Cutter::CutScan(ValueId id, const Region& region) {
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
    AddCarry(key(field),
             handover->more ? builder_.Add(pick, {totals, *handover->more}, seed.type()) : totals);
  }
  return Sliced(SeededScan(scan, inputs, seeds, std::nullopt), scan.axis, 1,
                region.shape[scan.axis]);
}

Value Cutter::CutCascade(ValueId id, const Region& region) {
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
        least == 0 ? inputs[2]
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

Value Cutter::CutLoop(ValueId id, const Region& region) {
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

Value Cutter::CutTrace(ValueId id, const Region& region) {
  const ValueId loop = program_[id].inputs[0];
  const Value whole = TraceOf(*values_[loop], program_[id].as<prim::Trace>()->output);
  if (swaying_ != nullptr) return Through(*swaying_->EdgeOf(id, 0), whole);
  Region has = Region::Whole(whole.shape());
  std::ranges::copy(needs_.of[loop]->start, has.start.begin());
  return Shifted(whole, has, region);
}

}  // namespace wavekiln

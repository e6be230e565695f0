// The adjoints of what works on whole lines: transforms, cascades, loops, sorts and scatters.

#include <algorithm>

#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/scatters.h"
#include "wavekiln/ops/adjoint_rules.h"

namespace wavekiln::adjoint {
namespace {

// Scales the bins of a real signal that also stand for their mirror images.
Value WithPairedBinsTimes(const Value& bins, int64_t length, double factor) {
  const int64_t paired = (length - 1) / 2;
  if (paired == 0) return bins;
  const auto fill = [&](double value, const Shape& shape) {
    return bins.builder().Fill(Term::Literal(Scalar::Float(value), PartOf(bins.dtype())), shape);
  };
  const Index bin = AxesOf(bins.shape()).back();
  const Value ones = fill(1, bins.shape());
  return bins * bins.builder().Add(prim::View{{}, Min(bin - 1, paired - bin)},
                                   {fill(factor, {}), ones}, ones.type());
}

// Runs the steps again, from the last. Its states are the cotangents of the loop's, and the sums so
// far of those of its fixed values.
class LoopReverser {
 public:
  explicit LoopReverser(const Turn& turn) : turn_(turn) {
    for (int i = 0; i < loop_.states; ++i) {
      const Value earlier = Sliced(TraceOf(turn.result, i), axis_, 0, extent_.back() - 1);
      AddStream(Joined({WithUnitAxis(turn.inputs[i], axis_), earlier}, axis_));
      if (IsFloating(turn.inputs[i].dtype())) varied_.push_back(i);
    }
    for (int i = loop_.states; i < first_fixed_; ++i) AddStream(turn.inputs[i]);
    for (const auto& entry : turn.cotangents) AddStream(entry.second);
    back_.fixed.assign(turn.inputs.begin() + first_fixed_, turn.inputs.end());

    std::ranges::copy_if(turn.wanted, std::back_inserter(varied_),
                         [&](int i) { return i >= first_fixed_; });
    for (const int i : varied_) {
      Shape shape = turn.inputs[i].shape();
      if (i >= first_fixed_) shape.insert(shape.begin(), extent_.begin(), extent_.end() - 1);
      back_.states.push_back(Broadcast(ZerosFor(turn.inputs[i]), shape));
    }
    std::ranges::copy_if(turn.wanted, std::back_inserter(varied_),
                         [&](int i) { return i >= loop_.states && i < first_fixed_; });
  }

  absl::StatusOr<Cotangents> Run() const {
    WK_ASSIGN_OR_RETURN(const Values traces, Looped(turn_.builder(), back_, extent_,
                                                    std::bind_front(&LoopReverser::Step, this)));
    Cotangents each;
    for (size_t k = 0; k < varied_.size(); ++k) {
      const int i = varied_[k];
      Value cotangent =
          k < back_.states.size() ? AtLastStep(traces[k], axis_) : Flipped(traces[k], axis_);
      while (cotangent.rank() > turn_.inputs[i].rank()) cotangent = Summed(cotangent, 0);
      if (std::ranges::count(turn_.wanted, i) > 0) each.emplace(i, cotangent);
    }
    return each;
  }

 private:
  void AddStream(const Value& x) { back_.streams.push_back(Flipped(x, axis_)); }

  absl::StatusOr<Values> Step(const LoopInputs& items, ProgramBuilder& builder) const {
    auto stream = items.streams.begin() + first_fixed_;
    Values given(items.streams.begin(), stream);
    given.insert(given.end(), items.fixed.begin(), items.fixed.end());
    const Values results = Inlined(*loop_.step, given, builder);
    std::vector<Seed> seeds;
    for (const auto& entry : turn_.cotangents) seeds.push_back({results[entry.first], *stream++});
    Values targets;
    for (const int i : varied_) {
      if (i < loop_.states) seeds.push_back({results[i], items.states[targets.size()]});
      targets.push_back(given[i]);
    }
    WK_ASSIGN_OR_RETURN(Values cotangents, PullBack(seeds, targets));
    for (size_t k = 0; k < varied_.size(); ++k) {
      if (varied_[k] >= first_fixed_) cotangents[k] = cotangents[k] + items.states[k];
    }
    return cotangents;
  }

  const Turn& turn_;
  const prim::Loop& loop_ = *turn_.node.as<prim::Loop>();
  const Shape& extent_ = turn_.node.type.shape;
  const int axis_ = turn_.result.rank() - 1;
  const int first_fixed_ = loop_.states + loop_.streams;
  LoopInputs back_;
  std::vector<int> varied_;  // States, fixed values, and then streams.
};

}  // namespace

Cotangents OfFft(const Turn& turn) {
  prim::Fft back = *turn.node.as<prim::Fft>();
  back.inverse = !back.inverse;
  const Value& x = turn.inputs[0];
  Value cotangent = turn.cotangents.at(0);
  if (back.real && back.inverse) cotangent = WithPairedBinsTimes(cotangent, LengthOf(x), 0.5);
  cotangent = turn.builder().Add(back, {cotangent}, x.type());
  if (back.real && !back.inverse)
    cotangent = WithPairedBinsTimes(cotangent, LengthOf(turn.result), 2);
  return {{0, cotangent}};
}

absl::StatusOr<Cotangents> OfCascade(const Turn& turn) {
  const bool gives_states = turn.node.as<prim::Cascade>()->gives_states;
  const int last = LastAxis(turn.result);
  if (!gives_states && turn.wanted == std::vector{0}) {
    const Value filtered = turn.builder().Add(
        prim::Cascade(), {Flipped(turn.cotangents.at(0), last), turn.inputs[1]}, turn.node.type);
    return Cotangents{{0, Flipped(filtered, last)}};
  }
  return OfEquivalent(turn, [&](const Values& inputs) -> absl::StatusOr<Value> {
    WK_ASSIGN_OR_RETURN(const Values traces, LoopedCascade(inputs));
    return gives_states ? AtLastStep(traces[0], last) : traces[1];
  });
}

absl::StatusOr<Cotangents> OfLoop(const Turn& turn) { return LoopReverser(turn).Run(); }

Cotangents OfSort(const Turn& turn) {
  const Value& x = turn.inputs[0];
  const Value places = SortingPlaces(x, turn.node.as<prim::Sort>()->first, LengthOf(turn.result));
  return {{0, Scattered(places, turn.cotangents.at(0), LengthOf(x))}};
}

Cotangents OfScatter(const Turn& turn) {
  const Value places =
      ElementPlaces(*turn.node.as<prim::Scatter>(), turn.inputs[0], LengthOf(turn.result));
  const Value taken = TakenAt(WithUnitAxis(turn.cotangents.at(0), LastAxis(turn.result)), places);
  return {{1, Choose(places < 0, ZerosFor(taken), taken)}};
}

}  // namespace wavekiln::adjoint

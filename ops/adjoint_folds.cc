// The adjoints of reductions and scans: back through the finish, the combination and the term.

#include <algorithm>

#include "wavekiln/ops/adjoint_rules.h"

namespace wavekiln::adjoint {
namespace {

bool CombinesBy(const prim::Folding& fold, Term (*operation)(const Term&, const Term&)) {
  const DType dtype = fold.identity.result_type();
  return fold.combine == Expr::Of({operation(Term::Argument(0, dtype), Term::Argument(1, dtype))});
}

// Each total is that of the element before and its own term, so their cotangents follow a linear
// recurrence from the end.
Value OfRunningTerms(const prim::Folding& fold, int axis, const Value& terms, const Value& totals,
                     const Value& cotangent) {
  const int64_t length = terms.size(axis);
  Shape one = terms.shape();
  one[axis] = 1;
  const Value first = terms.builder().Fill(fold.identity.Apply({})[0], one);
  const Values pair = {Joined({first, Sliced(totals, axis, 0, length - 1)}, axis), terms};
  const Term unit = term::Number(1, fold.identity.Apply({})[0]);
  const Value factors = OfInput(fold.combine, pair, 0, terms.builder().Fill(unit, terms.shape()));
  const Fold recurrence = {.term = [](const Terms& t) { return t; },
                           .identity = {unit, term::Number(0, unit)},
                           .combine =
                               [](const Terms& a, const Terms& b) {
                                 return Terms{a[0] * b[0], a[1] * b[0] + b[1]};
                               },
                           .finish = [](const Terms& t) { return t[1]; }};
  const Value whole =
      Scan({Flipped(Excerpt(factors, axis, 1, length), axis), Flipped(cotangent, axis)}, axis,
           recurrence);
  return OfInput(fold.combine, pair, 1, Flipped(whole, axis));
}

// The last result of a scan over the same terms.
Value AsScan(const prim::Reduce& reduce, Values inputs, Shape shape) {
  const auto axis = static_cast<int>(shape.size());
  shape.push_back(inputs[0].elements() / Elements(shape));
  for (Value& x : inputs) {
    for (int moved = 0; const int folded : reduce.axes)
      x = MovedAxis(x, folded - moved++, LastAxis(x));
    x = Reshaped(x, shape);
  }
  const prim::Scan scan = {reduce, axis};
  return AtLastStep(inputs[0].builder().Add(scan, inputs, {reduce.finish.result_type(), shape}),
                    axis);
}

}  // namespace

absl::StatusOr<Cotangents> OfFold(const Turn& turn) {
  const prim::Folding& fold = *turn.node.folding();
  const auto* reduce = turn.node.as<prim::Reduce>();
  const DType dtype = fold.identity.result_type();
  if (!IsFloating(dtype)) return Cotangents();
  if (fold.identity.results.size() > 1 || turn.node.is_ragged())
    return absl::UnimplementedError("its fold has no adjoint");
  const bool adds = CombinesBy(fold, term::Add);
  const bool picks = CombinesBy(fold, term::Max) || CombinesBy(fold, term::Min);
  if (reduce != nullptr && !adds && !picks)
    return OfEquivalent(turn,
                        [&](const Values& x) { return AsScan(*reduce, x, turn.result.shape()); });

  ProgramBuilder& builder = turn.builder();
  const Shape shape = turn.inputs[0].shape();
  const std::vector<int> axes = FoldedAxes(builder.program(), turn.result.id());
  Values operands = turn.inputs;
  if (fold.term.Has(Opcode::kPosition)) {
    const Shape folded = FoldedShape(builder.program(), turn.result.id());
    operands.push_back(Viewed(Counting(builder, Elements(folded)), shape, [&](const Coords& at) {
      Coords own;
      for (const int axis : axes) own.push_back(at[axis]);
      return Coords{Flatten(own, folded)};
    }));
  }
  const Value terms =
      Map(operands, [&](const Terms& t) { return fold.term.Apply(t, t.back())[0]; });
  Primitive unfinished = turn.node.primitive;
  *ExprsOf(unfinished).back() = Expr::Of({Term::Argument(0, dtype)});
  const Value totals = builder.Add(unfinished, turn.inputs, {dtype, turn.result.shape()});

  Value cotangent = OfInput(fold.finish, {totals}, 0, turn.cotangents.at(0));
  const auto spread = [&](const Value& x) {
    return Broadcast(Reshaped(x, KeptShape(terms, axes)), shape);
  };
  if (reduce == nullptr && adds) {
    cotangent = Flipped(Scan({Flipped(cotangent, axes[0])}, axes[0], Fold::Sum(dtype)), axes[0]);
  } else if (reduce == nullptr) {
    cotangent = OfRunningTerms(fold, axes[0], terms, totals, cotangent);
  } else if (adds) {
    cotangent = spread(cotangent);
  } else {
    // Ties share it evenly.
    const Value is_picked = Equals(terms, spread(totals));
    const Value ties = Reduce({is_picked}, axes, Fold::Sum(PartOf(dtype)));
    cotangent = Choose(is_picked, spread(cotangent / ties), ZerosFor(terms));
  }
  Cotangents each;
  for (const int i : turn.wanted)
    each.emplace(i, OfInput(fold.term, turn.copies.Of(turn.inputs), i, cotangent, operands.back()));
  return each;
}

}  // namespace wavekiln::adjoint

#include "wavekiln/ops/selection.h"

#include <bit>

#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

// Elements of x, at the int32 `places` on its last axis. The other axes of those broadcast to x's.
Value TakenAt(const Value& x, const Value& places) {
  const Shape shape = WithLast(x.shape(), {LengthOf(places)});
  prim::View view = {AxesOf(shape), {}, AxesOf(shape), LengthOf(x)};
  view.index.back() = Index::Variable(x.rank(), LengthOf(x));
  return x.builder().Add(std::move(view), {x, Broadcast(places, shape)}, {x.dtype(), shape});
}

absl::StatusOr<Value> ExpandCompress(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis", 1));
  Value condition = CastTo(call.input(0), DType::kBool);
  const Value x = call.input(1);
  if (condition.shape() == x.shape()) {
    condition = MovedAxis(condition, axis, LastAxis(x));
  } else if (condition.shape() != Shape{x.size(axis)}) {
    return Invalid("the condition must have the shape of x, ", ToString(x.shape()),
                   ", or of its axis alone, but has ", ToString(condition.shape()));
  }
  return AlongAxis(call, 1, [&](const Value& lines) {
    return Compressed(condition, lines, call.IntegerOr("size", LengthOf(lines)));
  });
}

}  // namespace

// Each result searches the running count, by halves, for the element that is its own.
absl::StatusOr<Value> Compressed(const Value& condition, const Value& x, int64_t size) {
  constexpr int64_t kLongest = 1 << 30;
  if (std::max(LengthOf(x), size) > kLongest)
    return PastLimit("it packs ", std::max(LengthOf(x), size), " elements; the limit is 2^30");
  ProgramBuilder& builder = x.builder();
  const Term zero = Term::Literal({}, x.dtype());
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {size})));
  if (x.elements() == 0 || size == 0) return builder.Fill(zero, WithLast(x.shape(), {size}));

  const Value counts = Scan({condition}, LastAxis(condition), Fold::Sum(DType::kInt32));
  const Shape shape = WithLast(condition.shape(), {size});
  const Value rank = Broadcast(CastTo(builder.Iota(size), DType::kInt32), shape);
  Value place = builder.Fill(Term::Literal({}, DType::kInt32), shape);
  for (uint64_t half = std::bit_floor<uint64_t>(LengthOf(x)); half > 0; half /= 2) {
    const auto step = static_cast<double>(half);
    const Value last =
        Map(place, [&](const Term& t) { return term::Add(t, term::Number(step - 1, t)); });
    place = Map({place, TakenAt(counts, last), rank}, [&](const Terms& t) {
      return term::Select(term::Less(t[2], t[1]), t[0], term::Add(t[0], term::Number(step, t[0])));
    });
  }
  const Value found = TakenAt(x, place);
  return Map({found, Broadcast(place, found.shape())}, [&](const Terms& t) {
    return term::Select(term::Less(t[1], term::Number(static_cast<double>(LengthOf(x)), t[1])),
                        t[0], zero);
  });
}

std::vector<OpDef> SelectionOps() {
  return {
      {"compress",
       "The slices of x for which the condition holds, and then zeros; as jax.numpy.compress with "
       "a size. "
       "The condition has x's shape, or that of the axis alone. Its sum is the count.",
       {"condition", "x"},
       {{"size", AttrKind::kSize, "The capacity; any more are dropped. Default: that of the axis."},
        AxisAttr()},
       ExpandCompress}};
}

Operand Compress(const Arg& condition, const Arg& x, std::optional<int64_t> size, int64_t axis) {
  Attrs attrs = {{"axis", axis}};
  SetIfGiven(attrs, "size", size);
  return Build("compress", {condition, x}, std::move(attrs));
}

}  // namespace wavekiln

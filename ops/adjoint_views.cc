// The adjoint of a view. Each element of its source adds up its readers, or where those cannot be
// told from the index, the readers are scattered.

#include <algorithm>
#include <numeric>

#include "wavekiln/ops/adjoint_inverse.h"
#include "wavekiln/ops/adjoint_rules.h"

namespace wavekiln::adjoint {
namespace {

Program::Node NodeOf(const Value& x) { return x.builder().program()[x.id()]; }

// Whether it is a map of two inputs that is linear in each.
bool IsProduct(const Program::Node& node) {
  using enum Opcode;
  const auto* map = node.as<prim::Map>();
  if (map == nullptr || node.inputs.size() != 2) return false;
  std::vector<uint64_t> factors;  // A bit for each input.
  for (const auto& [opcode, dtype, from, immediate] : map->expr.code) {
    const uint64_t a = InfoOf(opcode).arity > 0 ? factors[from[0]] : 0;
    const uint64_t b = InfoOf(opcode).arity > 1 ? factors[from[1]] : a;
    const bool is_linear =
        std::ranges::count(std::array{kAdd, kSub, kNeg, kComplex, kReal, kImag}, opcode) > 0;
    if (opcode != kArgument && !(opcode == kMul ? (a & b) == 0 : is_linear && a == b)) return false;
    factors.push_back(opcode == kArgument ? 1 + immediate.re : a | b);
  }
  return factors.back() == 3;
}

Value Masked(const Value& x, const Coords& at, const Index& guard, const Shape& shape) {
  if (guard.min() >= 0) return Viewed(x, shape, [&](const Coords&) { return at; });
  const Value zeros = x.builder().Fill(Term::Literal({}, x.dtype()), shape);
  return x.builder().Add(prim::View{at, guard}, {x, zeros}, zeros.type());
}

// A product stays the last step, so that a sum of it is a dot product.
Value SumOf(const Readers& readers, const Value& cotangent, const Shape& source) {
  ProgramBuilder& builder = cotangent.builder();
  std::vector<int> axes(readers.shape.size() - readers.first_counted);
  std::iota(axes.begin(), axes.end(), readers.first_counted);
  const Program::Node node = NodeOf(cotangent);
  const bool only_moves = readers.guard.min() >= 0 && readers.padded == source;
  const bool is_split = IsProduct(node) && (!axes.empty() || only_moves);
  const Value first = is_split ? Value(builder, node.inputs[0]) : cotangent;
  Values terms = {Masked(first, readers.at, readers.guard, readers.shape)};
  Fold sum = Fold::Sum(cotangent.dtype());
  if (is_split) {
    terms.push_back(Masked({builder, node.inputs[1]}, readers.at, 0, readers.shape));
    sum.term = [&](const Terms& t) { return node.as<prim::Map>()->expr.Apply(t); };
  }
  if (axes.empty()) {
    for (Value& factor : terms) factor = Reshaped(factor, readers.padded);
  }
  Value part = axes.empty() ? Map(terms, [&](const Terms& t) { return sum.term(t)[0]; })
                            : Reshaped(Reduce(terms, axes, sum), readers.padded);
  for (int axis = 0; axis < part.rank(); ++axis) {
    part = Padded(Resized(part, axis, readers.box.shape[axis]), axis, readers.box.start[axis],
                  source[axis] - readers.box.end(axis));
  }
  return part;
}

// Axes that the view leaves as they are become the scatter's lines.
absl::StatusOr<Value> ScatteredBack(const Turn& turn) {
  prim::View view = *turn.node.as<prim::View>();
  const Value& source = turn.inputs[0];
  const Coords axes = AxesOf(turn.result.shape());
  std::vector<int> result_order;
  std::vector<int> source_order;
  Shape lines;
  for (int axis = 0; axis < source.rank(); ++axis) {
    const auto own = static_cast<int>(std::ranges::find(axes, view.index[axis]) - axes.begin());
    const auto reads_it = [&](const Index& index) { return index.Reads(own); };
    if (own == std::ssize(axes) || turn.result.size(own) != source.size(axis) ||
        std::ranges::count_if(view.index, reads_it) != 1)
      continue;
    result_order.push_back(own);
    source_order.push_back(axis);
    lines.push_back(source.size(axis));
  }
  const auto completed = [](std::vector<int> order, int rank) {
    for (int axis = 0; axis < rank; ++axis) {
      if (std::ranges::count(order, axis) == 0) order.push_back(axis);
    }
    return order;
  };
  source_order = completed(source_order, source.rank());
  Shape moved;
  Index place;
  for (const int axis : source_order) {
    if (moved.size() >= lines.size()) place = place * source.size(axis) + view.index[axis];
    moved.push_back(source.size(axis));
  }
  const int64_t size = source.elements() / Elements(lines);
  lines.push_back(turn.result.elements() / Elements(lines));
  if (std::max(size, lines.back()) > 1 << 30)
    return PastLimit("it would scatter along more than 2^30 elements");

  view.index = {place};
  Values inputs = turn.inputs;
  inputs[0] = Counting(turn.builder(), size);
  if (view.guard) inputs[1] = Broadcast(Like(-1, inputs[0]), turn.result.shape());
  const auto in_lines = [&](const Value& x) {
    return Reshaped(Permuted(x, completed(result_order, x.rank())), lines);
  };
  const Value places = turn.builder().Add(view, inputs, {DType::kInt32, turn.result.shape()});
  const Value sums =
      Reshaped(Scattered(in_lines(places), in_lines(turn.cotangents.at(0)), size), moved);
  return Viewed(sums, source.shape(), [&](const Coords& at) {
    Coords index;
    for (const int axis : source_order) index.push_back(at[axis]);
    return index;
  });
}

absl::StatusOr<Value> OfSource(const Turn& turn) {
  const Shape source = turn.inputs[0].shape();
  const Shape shape = turn.result.shape();
  prim::View view = *turn.node.as<prim::View>();
  Value cotangent = turn.cotangents.at(0);
  if (IsReshape(turn.builder().program(), turn.result.id())) {
    const Coords at = Unflatten(Flatten(AxesOf(source), source), shape);
    return SumOf({Region::Whole(source), source, source, static_cast<int>(source.size()), at, 0},
                 cotangent, source);
  }
  // What is masked away, as for the other parts of a concatenation, need not be added up.
  const Program::Node node = NodeOf(cotangent);
  if (const auto* mask = node.as<prim::View>();
      mask != nullptr && mask->guard && mask->index == AxesOf(shape)) {
    const Value whole(turn.builder(), node.inputs[0]);
    const std::optional<Term> other = Value(turn.builder(), node.inputs[1]).AsFill();
    if (other && *other->literal() == Scalar() && whole.shape() == shape) {
      view.guard = view.guard ? Min(*view.guard, *mask->guard) : *mask->guard;
      cotangent = whole;
    }
  }
  const std::optional<std::vector<Readers>> pieces = Inverted(view, shape);
  if (!pieces) return ScatteredBack(turn);
  std::optional<Value> sum;
  for (const Readers& readers : *pieces) {
    const Value part = SumOf(readers, cotangent, source);
    sum = sum ? *sum + part : part;
  }
  return sum ? *sum : ZerosFor(turn.inputs[0]);
}

}  // namespace

absl::StatusOr<Cotangents> OfView(const Turn& turn) {
  Cotangents each;
  const Shape shape = turn.result.shape();
  if (turn.wanted.front() == 0) {
    WK_ASSIGN_OR_RETURN(const Value cotangent, OfSource(turn));
    each.emplace(0, cotangent);
  }
  if (turn.wanted.back() == 1)
    each.emplace(1, Masked(turn.cotangents.at(0), AxesOf(shape),
                           -1 - *turn.node.as<prim::View>()->guard, shape));
  return each;
}

}  // namespace wavekiln::adjoint

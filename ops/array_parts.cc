#include "wavekiln/ops/array_parts.h"

#include <bit>

namespace wavekiln {
namespace {

// Those that sorts and scatters take.
Value InWords(const Value& x) {
  return SizeOf(PartOf(x.dtype())) >= 4 ? x : CastTo(x, Promote(x.dtype(), DType::kInt32));
}

}  // namespace

absl::StatusOr<Value> Applied(absl::string_view op, const Values& inputs, Attrs attrs) {
  const OpDef& def = StandardOp(op);
  WK_RETURN_IF_ERROR(def.Check(static_cast<int>(inputs.size()), attrs));
  for (const AttrDef& attr : def.attrs) {
    if (attr.fallback) attrs.emplace(attr.name, *attr.fallback);
  }
  std::vector<OpCall::Input> operands;
  for (const Value& input : inputs) operands.push_back({input, false});
  return def.expand(OpCall(inputs[0].builder(), std::move(operands), std::move(attrs)));
}

absl::Status CheckReal(const Value& x) {
  return IsComplex(x.dtype()) ? Invalid("the input must be real, but is ", Name(x.dtype()))
                              : absl::OkStatus();
}

absl::Status CheckPlaces(const Value& x) {
  if (x.rank() == 0) return CheckHasSamples(x);
  if (LengthOf(x) <= 1 << 30) return absl::OkStatus();
  return PastLimit("its axis has ", LengthOf(x), " elements; the limit is 2^30");
}

absl::StatusOr<Shape> CommonLines(const Value& a, const Value& b, const Shape& sizes) {
  WK_ASSIGN_OR_RETURN(
      const Shape lines,
      Within("the batches", BroadcastShapes(WithLast(a.shape(), {1}), WithLast(b.shape(), {1}))));
  WK_RETURN_IF_ERROR(CheckShape(WithLast(lines, sizes)));
  return WithLast(lines, sizes);
}

absl::StatusOr<std::vector<double>> ForEach(const OpCall& call, const std::string& name,
                                            size_t count) {
  const std::vector<double> given = call.Numbers(name);
  if (given.size() == 1) return std::vector(count, given[0]);
  if (given.size() == count) return given;
  return Invalid(name, " must have one entry, or one for each of ", count, " axes, not ",
                 given.size());
}

Value Counting(ProgramBuilder& builder, int64_t count) {
  return CastTo(builder.Iota(count), DType::kInt32);
}

Value AlongOne(const Value& line, int axis, int rank) {
  Shape shape(rank - axis, 1);
  shape[0] = line.elements();
  return Reshaped(line, shape);
}

Value Summed(const Value& x, int axis) { return Reduce({x}, {axis}, Fold::Sum(x.dtype())); }

Value AtLastStep(const Value& trace, int axis) {
  Shape shape = trace.shape();
  shape.erase(shape.begin() + axis);
  return Viewed(trace, shape, [&](Coords at) {
    at.insert(at.begin() + axis, trace.size(axis) - 1);
    return at;
  });
}

Values Unraveled(const Value& places, std::span<const int64_t> sizes) {
  Value rest = CastTo(places, DType::kUint32);
  Values coordinates;
  for (auto later = sizes.begin(); later != sizes.end();) {
    const auto stride = static_cast<double>(std::max<int64_t>(Elements({++later, sizes.end()}), 1));
    const Value place = rest / stride;
    rest = rest - place * stride;
    coordinates.push_back(CastTo(place, DType::kInt32));
  }
  return coordinates;
}

Value TakenAt(const Value& x, const Value& places) {
  const Shape shape = *CommonLines(x, places, {LengthOf(places)});
  if (Elements(shape) == 0) return x.builder().Constant(Tensor(TensorType{x.dtype(), shape}));
  const auto own = [&](const Value& source) {
    Coords at = AxesOf(shape);
    at.erase(at.begin(), at.end() - source.rank());
    for (int axis = 0; axis < source.rank(); ++axis)
      at[axis] = source.size(axis) == 1 ? 0 : at[axis];
    return at;
  };
  prim::View view = {own(x), {}, own(places), LengthOf(x)};
  view.index.back() = Index::Variable(static_cast<int>(shape.size()), LengthOf(x));
  return x.builder().Add(std::move(view), {x, places}, {x.dtype(), shape});
}

Value Sorted(const Value& x, int64_t first, int64_t count) {
  const Value keys = InWords(x);
  return CastTo(
      x.builder().Add(prim::Sort{first}, {keys}, {keys.dtype(), WithLast(x.shape(), {count})}),
      x.dtype());
}

Value SortingPlaces(const Value& x, int64_t first, int64_t count) {
  return x.builder().Add(prim::Sort{first, true}, {InWords(x)},
                         {DType::kInt32, WithLast(x.shape(), {count})});
}

Value Searched(const Value& sorted, const Value& values, bool or_equal) {
  const auto length = static_cast<double>(LengthOf(sorted));
  Value count = values.builder().Fill(Term::Literal({}, DType::kInt32),
                                      *CommonLines(sorted, values, {LengthOf(values)}));
  for (uint64_t half = std::bit_floor<uint64_t>(LengthOf(sorted)); half > 0; half /= 2) {
    const auto step = static_cast<double>(half);
    count = MapAll({count, TakenAt(sorted, count + (step - 1)), values}, [&](const Terms& t) {
      const auto precedes = [](const Term& a, const Term& b) {
        return a < b || (term::IsNan(b) && !term::IsNan(a));
      };
      const Term counts = or_equal ? !precedes(t[2], t[1]) : precedes(t[1], t[2]);
      return Choose(counts, Least(t[0] + step, length), t[0]);
    });
  }
  return count;
}

Value Scattered(const Value& places, const Value& values, int64_t size) {
  const Shape shape = *CommonLines(places, values, {LengthOf(places)});
  if (LengthOf(places) == 0)
    return values.builder().Fill(Term::Literal({}, values.dtype()), WithLast(shape, {size}));
  const Value patches =
      WithUnitAxis(Broadcast(InWords(values), shape), static_cast<int>(shape.size()) - 1);
  return CastTo(values.builder().Add(prim::Scatter(), {Broadcast(places, shape), patches},
                                     {patches.dtype(), WithLast(shape, {size})}),
                values.dtype());
}

// A long window is the end of one block and the start of the next, after van Herk.
Value Moving(const Value& x, int axis, int64_t size, const Fold& fold) {
  constexpr int64_t kMostDirect = 64;
  if (size <= kMostDirect) return Reduce({Framed(x, axis, size, 1)}, {axis + 1}, fold);
  const int64_t count = x.size(axis) - size + 1;
  const int64_t padded = CeilDiv(count, size) * size;
  const auto blocks = [&](int64_t start) {
    return Framed(Excerpt(x, axis, start, padded), axis, size, size);
  };
  Fold after_first = fold;
  after_first.term = [&](const Terms& t) {
    return Terms{Choose(term::IsZero(Term::Position()), fold.identity[0], fold.term(t)[0])};
  };
  const Value windows =
      Map({Flipped(Scan({Flipped(blocks(0), axis + 1)}, axis + 1, fold), axis + 1),
           Scan({blocks(size - 1)}, axis + 1, after_first)},
          [&](const Terms& t) { return fold.combine({t[0]}, {t[1]})[0]; });
  Shape shape = x.shape();
  shape[axis] = padded;
  return Sliced(Reshaped(windows, shape), axis, 0, count);
}

Value Correlated(const Value& x, int axis, const Value& weights) {
  return Dot(MovedAxis(Framed(x, axis, weights.elements(), 1), axis + 1, x.rank()), weights);
}

}  // namespace wavekiln

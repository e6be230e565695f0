#include "wavekiln/graph/views.h"

#include <numeric>

namespace wavekiln {
namespace {

Shape WithSize(Shape shape, int axis, int64_t size) {
  shape[axis] = size;
  return shape;
}

// `source` moved to `start` on an axis of `otherwise`, which shows wherever it does not reach.
Value Overlaid(const Value& source, int axis, int64_t start, const Value& otherwise) {
  if (source.elements() == 0) return otherwise;
  Coords index = AxesOf(otherwise.shape());
  const Index position = index[axis] - start;
  index[axis] = Clamp(position, source.size(axis));
  const Index ahead = source.size(axis) - 1 - position;
  const Index guard = position.min() >= 0 ? ahead
                      : ahead.min() >= 0  ? position
                                          : Min(position, ahead);
  return source.builder().Add(prim::View{index, guard}, {source, otherwise}, otherwise.type());
}

// Mirrors at both ends without repeating them, as often as it takes.
Index Reflected(const Index& position, int64_t size) {
  if (size == 1) return 0;
  const int64_t period = 2 * (size - 1);
  const bool once = position.min() > -size && position.max() <= period;
  const Index folded = once ? Max(position, position * -1) : position % period;
  return Clamp(Min(folded, period - folded), size);
}

// The same, but it repeats the ends.
Index Mirrored(const Index& position, int64_t size) {
  const bool once = position.min() >= -size && position.max() < 2 * size;
  const Index folded = once ? Max(position, position * -1 - 1) : position % (2 * size);
  return Clamp(Min(folded, 2 * size - 1 - folded), size);
}

}  // namespace

Value Viewed(const Value& source, const Shape& shape, absl::FunctionRef<Coords(Coords)> index) {
  ProgramBuilder& builder = source.builder();
  const TensorType type{source.dtype(), shape};
  if (type.elements() == 0) return builder.Constant(Tensor(type));
  if (const std::optional<Term> fill = source.AsFill()) return builder.Fill(*fill, shape);
  Coords coords = index(AxesOf(shape));
  if (shape == source.shape() && coords == AxesOf(shape)) return source;
  return builder.Add(prim::View{std::move(coords)}, {source}, type);
}

Value ViewedAlong(const Value& source, int axis, int64_t size,
                  absl::FunctionRef<Index(const Index&)> index) {
  return Viewed(source, WithSize(source.shape(), axis, size), [&](Coords at) {
    at[axis] = index(at[axis]);
    return at;
  });
}

Value Reshaped(const Value& source, const Shape& shape) {
  return Viewed(source, shape,
                [&](const Coords& at) { return Unflatten(Flatten(at, shape), source.shape()); });
}

Value WithUnitAxis(const Value& source, int axis) {
  Shape shape = source.shape();
  shape.insert(shape.begin() + axis, 1);
  return Reshaped(source, shape);
}

Value Broadcast(const Value& source, const Shape& shape) {
  return Viewed(source, shape, [&](Coords at) {
    at.erase(at.begin(), at.end() - source.rank());
    for (int axis = 0; axis < source.rank(); ++axis) {
      if (source.size(axis) == 1) at[axis] = 0;
    }
    return at;
  });
}

Value Permuted(const Value& source, const std::vector<int>& perm) {
  Shape shape;
  for (const int axis : perm) shape.push_back(source.size(axis));
  return Viewed(source, shape, [&](const Coords& at) {
    Coords index(at.size());
    for (size_t i = 0; i < perm.size(); ++i) index[perm[i]] = at[i];
    return index;
  });
}

Value MovedAxis(const Value& source, int from, int to) {
  std::vector<int> perm(source.rank());
  std::iota(perm.begin(), perm.end(), 0);
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  return Permuted(source, perm);
}

Value Sliced(const Value& source, int axis, int64_t start, int64_t count, int64_t step) {
  return ViewedAlong(source, axis, count, [&](const Index& i) { return i * step + start; });
}

Value Flipped(const Value& source, int axis) {
  return Sliced(source, axis, source.size(axis) - 1, source.size(axis), -1);
}

Value Rolled(const Value& source, int axis, int64_t shift) {
  const int64_t size = source.size(axis);
  return ViewedAlong(source, axis, size, [&](const Index& i) { return (i - shift % size) % size; });
}

Value Framed(const Value& source, int axis, int64_t length, int64_t hop) {
  const int64_t size = source.size(axis);
  Shape shape = WithSize(source.shape(), axis, (size - length) / hop + 1);
  shape.insert(shape.begin() + axis + 1, length);
  return Viewed(source, shape, [&](Coords at) {
    at[axis] = at[axis] * hop + at[axis + 1];
    at.erase(at.begin() + axis + 1);
    return at;
  });
}

// A balanced tree, so that an element is found in a logarithmic number of tests.
Value Joined(const Values& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  const auto middle = parts.begin() + std::ssize(parts) / 2;
  const Value head = Joined({parts.begin(), middle}, axis);
  const Value tail = Joined({middle, parts.end()}, axis);
  if (tail.size(axis) == 0) return head;
  if (head.size(axis) == 0) return tail;
  return Overlaid(head, axis, 0, Padded(tail, axis, head.size(axis), 0, PadMode::kEdge));
}

Value Padded(const Value& source, int axis, int64_t before, int64_t after, PadMode mode) {
  if (before == 0 && after == 0) return source;
  const int64_t size = source.size(axis);
  const int64_t total = before + size + after;
  if (mode == PadMode::kConstant) {
    const Value zeros = source.builder().Fill(Term::Literal({}, source.dtype()),
                                              WithSize(source.shape(), axis, total));
    return Overlaid(source, axis, before, zeros);
  }
  return ViewedAlong(source, axis, total, [&](const Index& i) {
    if (mode == PadMode::kReflect) return Reflected(i - before, size);
    if (mode == PadMode::kSymmetric) return Mirrored(i - before, size);
    return mode == PadMode::kWrap ? (i - before) % size : Clamp(i - before, size);
  });
}

Value PositionsIn(ProgramBuilder& builder, const Shape& shape, int axis) {
  return Viewed(CastTo(builder.Iota(shape[axis]), DType::kInt32), shape,
                [&](const Coords& at) { return Coords{at[axis]}; });
}

Value Resized(const Value& source, int axis, int64_t size) {
  const int64_t missing = size - source.size(axis);
  return missing > 0 ? Padded(source, axis, 0, missing) : Sliced(source, axis, 0, size);
}

Value Excerpt(const Value& source, int axis, int64_t start, int64_t count) {
  const int64_t before = std::max<int64_t>(-start, 0);
  const int64_t after = std::max<int64_t>(start + count - source.size(axis), 0);
  return Sliced(Padded(source, axis, before, after), axis, start + before, count);
}

}  // namespace wavekiln

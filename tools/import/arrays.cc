#include "wavekiln/tools/import/arrays.h"

#include <cmath>
#include <numeric>

#include "wavekiln/tools/import/pairs.h"

namespace wavekiln::foreign {
namespace {

std::set<int64_t> AxisSet(const Ints& axes, int rank) {
  std::set<int64_t> set;
  for (const int64_t axis : axes) set.insert(ResolveAxis(axis, rank));
  return set;
}

Shape WithSize(Sym x, int64_t axis, int64_t size) {
  Shape shape = x.shape();
  shape[x.Axis(axis)] = size;
  return shape;
}

// The value of a scalar that is known without reading an input.
std::optional<double> KnownNumber(Sym x) {
  if (!x.node().value || x.elements() != 1 || IsComplex(x.dtype())) return std::nullopt;
  return x.AsNumber();
}

}  // namespace

int64_t Bounded(int64_t size) {
  if (size < -kMaxElements || size > kMaxElements)
    Refuse("the size ", size, " is past the limit of 2^56");
  return size;
}

Ints Iota(int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Sym IntsAs(Sketch& sketch, const Ints& values, DType dtype) {
  const Sym wide = sketch.Constant(Tensor(values));
  const Sym narrow = Cast(wide, dtype);
  if (narrow.AsInts() != values)
    Refuse("the sizes ", ToString(values), " do not fit ", Name(dtype));
  return narrow;
}

Sym Cast(Sym x, DType dtype) {
  return x.dtype() == dtype ? x : Op("cast", {x}, {{"dtype", dtype}});
}
Sym Reshape(Sym x, const Shape& shape) {
  return x.shape() == shape ? x : Op("reshape", {x}, {{"shape", shape}});
}
Sym BroadcastTo(Sym x, const Shape& shape) {
  return x.shape() == shape ? x : Op("broadcast_to", {x}, {{"shape", shape}});
}

Sym Transpose(Sym x, const Ints& perm) {
  Ints axes;
  for (const int64_t axis : perm) axes.push_back(x.Axis(axis));
  return axes == Iota(x.rank()) ? x : Op("transpose", {x}, {{"perm", axes}});
}

Sym MoveAxis(Sym x, int64_t from, int64_t to) {
  Ints perm = Iota(x.rank());
  perm.erase(perm.begin() + x.Axis(from));
  perm.insert(perm.begin() + x.Axis(to), from);
  return Transpose(x, perm);
}

Sym Squeeze(Sym x, const Ints& axes) {
  const std::set<int64_t> dropped = AxisSet(axes, x.rank());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (dropped.contains(axis) && x.size(axis) != 1)
      Refuse("axis ", axis, " of ", ToString(x.shape()), " is not of size 1");
    if (axes.empty() ? x.size(axis) != 1 : !dropped.contains(axis)) shape.push_back(x.size(axis));
  }
  return Reshape(x, shape);
}

Sym Unsqueeze(Sym x, const Ints& axes) {
  const std::set<int64_t> added = AxisSet(axes, x.rank() + static_cast<int>(axes.size()));
  if (added.size() != axes.size()) Refuse("an axis is listed twice");
  Shape shape = x.shape();
  for (const int64_t axis : added) shape.insert(shape.begin() + axis, 1);
  return Reshape(x, shape);
}

Sym Concat(const Syms& parts, int64_t axis) {
  if (parts.empty()) Refuse("it has no inputs");
  return parts.size() == 1 ? parts[0] : Op("concat", parts, {{"axis", parts[0].Axis(axis)}});
}

Sym Tile(Sym x, const Ints& counts) {
  if (std::ssize(counts) != x.rank())
    Refuse("it needs a count for each axis of ", ToString(x.shape()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] == 1) continue;
    const Sym once = Unsqueeze(x, {axis});
    const Sym copies = BroadcastTo(once, WithSize(once, axis, counts[axis]));
    x = Reshape(copies, WithSize(x, axis, Elements({counts[axis], x.size(axis)})));
  }
  return x;
}

Sym Slice(Sym x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  if (start == 0 && stop >= x.size(axis) && step == 1) return x;
  const Attrs attrs = {{"axis", x.Axis(axis)}, {"start", start}, {"stop", stop}, {"step", step}};
  const Sym part = Op("slice", {x}, attrs);
  if (x.Axis(axis) + 1 < x.rank() || x.size(-1) != 2 || part.size(-1) != 1) return part;
  const std::optional<Halves> halves = FindHalves(x);
  return halves ? (*halves)[start >= 1 || start == -1 ? 1 : 0] : part;
}

Sym Pick(Sym x, int64_t axis, int64_t index) {
  const int at = x.Axis(axis);
  if (index < -x.size(at) || index >= x.size(at))
    Refuse("index ", index, " is out of range for axis ", at, " of ", ToString(x.shape()));
  if (index < 0) index += x.size(at);
  return Squeeze(Slice(x, at, index, index + 1), {at});
}

Syms Split(Sym x, int64_t axis, const Ints& sizes) {
  Syms parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > x.size(axis) - start) break;
    parts.push_back(Slice(x, axis, start, start + size));
    start += size;
  }
  if (parts.size() != sizes.size() || start != x.size(axis))
    Refuse("the sizes ", Attr(sizes).ToString(), " do not add up to ", x.size(axis));
  return parts;
}

Sym Pad(Sym x, int64_t axis, int64_t before, int64_t after, const std::string& mode,
        std::optional<Sym> fill) {
  const int64_t first = std::max<int64_t>(-Bounded(before), 0);
  const int64_t last = x.size(axis) + std::min<int64_t>(Bounded(after), 0);
  if (first > last) Refuse("it crops more than axis ", axis, " of ", ToString(x.shape()), " has");
  x = Slice(x, axis, first, last);
  before = std::max<int64_t>(before, 0);
  after = std::max<int64_t>(after, 0);
  if (before == 0 && after == 0) return x;
  if (mode != "constant" || !fill || KnownNumber(*fill) == 0.0)
    return Op("pad", {x},
              {{"axis", x.Axis(axis)}, {"before", before}, {"after", after}, {"mode", mode}});
  const auto margin = [&](int64_t size) {
    return BroadcastTo(Reshape(Cast(*fill, x.dtype()), {}), WithSize(x, axis, size));
  };
  return Concat({margin(before), x, margin(after)}, axis);
}

Sym Frame(Sym x, int64_t axis, int64_t length, int64_t hop, int64_t dilation) {
  if (length < 1 || dilation < 1)
    Refuse("a frame's length and dilation must be positive, but are ", length, " and ", dilation);
  const int64_t span = Elements({length - 1, dilation}) + 1;
  const Sym frames = Op("frame", {x}, {{"axis", x.Axis(axis)}, {"length", span}, {"hop", hop}});
  return Slice(frames, x.Axis(axis) + 1, 0, span, dilation);
}

Sym Reduce(const std::string& op, Sym x, const Ints& axes, bool keep) {
  const std::set<int64_t> set = AxisSet(axes, x.rank());
  if (set.empty()) return x;
  const bool adds_pairs = op == "sum" && set.size() == 1 && set.contains(x.rank() - 1);
  if (const std::optional<Halves> halves = adds_pairs ? FindHalves(x) : std::nullopt) {
    const Sym sum = (*halves)[0] + (*halves)[1];
    return keep ? sum : Squeeze(sum, {-1});
  }
  return Cast(Op(op, {x}, {{"axes", Ints(set.begin(), set.end())}, {"keepdims", keep}}), x.dtype());
}

Sym CumSum(Sym x, int64_t axis, bool exclusive, bool reverse) {
  const auto turned = [&](Sym y) { return reverse ? Op("flip", {y}, {{"axes", axis}}) : y; };
  return turned(
      Op("cumsum", {turned(x)}, {{"axis", axis}, {"exclusive", exclusive}, {"dtype", x.dtype()}}));
}

Sym Range(Sym start, Sym limit, Sym delta) {
  if (delta.AsNumber() == 0) Refuse("its step is 0");
  const double count = std::ceil((limit.AsNumber() - start.AsNumber()) / delta.AsNumber());
  if (!(count < 0x1p53)) Refuse("it would have ", count, " elements");
  const Sym steps = start.sketch().Op(
      "arange", {},
      {{"stop", static_cast<int64_t>(std::max(count, 0.0))}, {"dtype", start.dtype()}});
  return steps * Reshape(delta, {}) + Reshape(start, {});
}

Sym Power(Sym base, Sym exponent) {
  const double known = exponent.rank() <= base.rank() ? KnownNumber(exponent).value_or(0) : 0;
  if (known == 1) return base;
  if (known == 2) return Op("square", {base});
  if (known == 0.5) return Cast(Op("sqrt", {base}), base.dtype());
  return Cast(Op("pow", {base, IsFloating(base.dtype()) ? Cast(exponent, base.dtype()) : exponent}),
              base.dtype());
}

Sym Sign(Sym x) {
  if (IsComplex(x.dtype())) return Op("where", {x, x / Op("abs", {x}), x});
  return Op("where", {Op("greater", {x, x.Like(0)}), x.Like(1),
                      Op("where", {Op("less", {x, x.Like(0)}), x.Like(-1), x})});
}

Sym Quotient(Sym a, Sym b) {
  return IsFloating(a.dtype()) ? a / b : Op("floor_divide", {a - TruncatedRemainder(a, b), b});
}

Sym TruncatedRemainder(Sym a, Sym b) {
  const Sym rest = Op("remainder", {Op("abs", {a}), Op("abs", {b})});
  return Op("where", {Op("less", {a, a.Like(0)}), Op("neg", {rest}), rest});
}

}  // namespace wavekiln::foreign

#include "wavekiln/ops/selection.h"

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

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

absl::Status CheckIndices(const Value& indices) {
  if (IsSigned(indices.dtype()) != IsUnsigned(indices.dtype()) && !IsComplex(indices.dtype()))
    return CheckPlaces(indices);
  return Invalid("the indices must be integers, but are ", Name(indices.dtype()));
}

// Those that are out of range stay so.
Value AsPlaces(const Value& indices, int64_t size) {
  if (SizeOf(indices.dtype()) < 4) return CastTo(indices, DType::kInt32);
  const auto end = static_cast<double>(size);
  const Value low = Least(indices, end);
  return CastTo(IsSigned(indices.dtype()) ? Most(low, -end - 1) : low, DType::kInt32);
}

absl::StatusOr<Value> ExpandTakeAlongAxis(const OpCall& call) {
  if (call.input(1).rank() != call.input().rank())
    return Invalid("the indices ", ToString(call.input(1).shape()), " must have as many axes as ",
                   ToString(call.input().shape()));
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  const Value indices = MovedAxis(call.input(1), axis, LastAxis(call.input(1)));
  return AlongAxis(call, 0, [&](const Value& x) -> absl::StatusOr<Value> {
    WK_RETURN_IF_ERROR(CheckIndices(indices));
    WK_RETURN_IF_ERROR(CheckPlaces(x));
    if (indices.elements() > 0) WK_RETURN_IF_ERROR(CheckHasSamples(x));
    WK_RETURN_IF_ERROR(CommonLines(x, indices, {LengthOf(indices)}).status());
    const auto size = static_cast<double>(LengthOf(x));
    const Value given = AsPlaces(indices, LengthOf(x));
    call.builder().Require(-size <= given && given < size,
                           absl::StrCat("an index is out of range for an axis of ", size));
    return TakenAt(x, Choose(given < 0, given + size, given));
  });
}

absl::StatusOr<Value> ExpandScatterAdd(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Shape shape,
                      BroadcastShapes(call.input(0).shape(), call.input(1).shape()));
  const Value indices = Broadcast(call.input(0), shape);
  const int64_t size = call.Integer("size");
  WK_RETURN_IF_ERROR(CheckIndices(indices));
  if (size > 1 << 30) return PastLimit("size is ", size, "; the limit is 2^30");
  WK_RETURN_IF_ERROR(CheckShape(WithLast(shape, {size})));
  return Scattered(AsPlaces(indices, size), Broadcast(call.input(1), shape), size);
}

absl::StatusOr<Value> ExpandArgwhere(const OpCall& call) {
  const int64_t rank = call.IntegerOr("dimensions", call.input().rank());
  const Shape shape = call.input().shape();
  if (rank < 1 || rank > std::ssize(shape))
    return Invalid(ToString(call.input().type()), " does not have ", std::max<int64_t>(rank, 1),
                   " axes to search");
  Shape lines(shape.begin(), shape.end() - rank);
  lines.push_back(Elements({shape.end() - rank, shape.end()}));
  WK_ASSIGN_OR_RETURN(const Value flat,
                      PositionsWhere(Reshaped(CastTo(call.input(), DType::kBool), lines),
                                     call.IntegerOr("size", lines.back())));
  Values columns = Unraveled(flat, std::span(shape).last(rank));
  for (Value& column : columns) column = WithUnitAxis(Choose(flat < 0, flat, column), flat.rank());
  return CastTo(Joined(columns, flat.rank()), DType::kInt64);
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
  const Value place = Searched(counts, Counting(builder, size), true);
  return Choose(place < static_cast<double>(LengthOf(x)), TakenAt(x, place),
                builder.Fill(zero, {}));
}

// Positions count from 1 while they are packed, so that what is left over becomes -1.
absl::StatusOr<Value> PositionsWhere(const Value& condition, int64_t size) {
  WK_RETURN_IF_ERROR(CheckPlaces(condition));
  const Value numbers =
      Broadcast(Counting(condition.builder(), LengthOf(condition)) + 1, condition.shape());
  WK_ASSIGN_OR_RETURN(const Value packed, Compressed(condition, numbers, size));
  return packed - 1;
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
       ExpandCompress},
      {"argwhere",
       "Where the condition holds, as int64 [..., size, dimensions], and then -1; as "
       "jax.numpy.argwhere with a size.",
       {"condition"},
       {{"size", AttrKind::kSize, "The capacity; any more are dropped. Default: room for all."},
        {"dimensions", AttrKind::kLength, "How many of the last axes are searched. Default: all."}},
       ExpandArgwhere},
      {"take_along_axis",
       "Picks from each line by its own indices, as numpy.take_along_axis. One out of range fails "
       "the run.",
       {"x", "indices"},
       {AxisAttr()},
       ExpandTakeAlongAxis},
      {"scatter_add",
       "For each line, the total of the values at each index, as numpy.bincount with weights. "
       "Indices out of range are dropped. The bits are the same in each run.",
       {"indices", "values"},
       {Required({"size", AttrKind::kSize, "The length of the result's last axis."})},
       ExpandScatterAdd}};
}

Operand Compress(const Arg& condition, const Arg& x, std::optional<int64_t> size, int64_t axis) {
  Attrs attrs = {{"axis", axis}};
  SetIfGiven(attrs, "size", size);
  return Build("compress", {condition, x}, std::move(attrs));
}

Operand Argwhere(const Arg& condition, std::optional<int64_t> size,
                 std::optional<int64_t> dimensions) {
  Attrs attrs = IfGiven("size", size);
  SetIfGiven(attrs, "dimensions", dimensions);
  return Build("argwhere", {condition}, std::move(attrs));
}
Operand TakeAlongAxis(const Arg& x, const Arg& indices, int64_t axis) {
  return Build("take_along_axis", {x, indices}, {{"axis", axis}});
}
Operand ScatterAdd(const Arg& indices, const Arg& values, int64_t size) {
  return Build("scatter_add", {indices, values}, {{"size", size}});
}

}  // namespace wavekiln

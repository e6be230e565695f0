#include "wavekiln/ops/layout.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

absl::StatusOr<Value> ExpandReshape(const OpCall& call) {
  const Value x = call.input();
  Shape shape = call.Integers("shape");
  const auto open = std::find(shape.begin(), shape.end(), -1);
  if (std::count(open, shape.end(), -1) > 1) return Invalid("shape may have only one -1");
  if (open != shape.end()) *open = 1;
  WK_RETURN_IF_ERROR(CheckShape(shape));
  const bool solvable = open == shape.end() || Elements(shape) > 0;
  if (open != shape.end() && solvable) *open = x.elements() / Elements(shape);
  if (!solvable || Elements(shape) != x.elements()) {
    return Invalid("the ", x.elements(), " elements of ", ToString(x.type()),
                   " do not make the shape ", call.Get("shape").ToString());
  }
  return Reshaped(x, shape);
}

absl::StatusOr<Value> ExpandSqueeze(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  Shape shape = call.input().shape();
  if (shape[axis] != 1)
    return Invalid("axis ", axis, " of ", ToString(call.input().type()), " is not of size 1");
  shape.erase(shape.begin() + axis);
  return Reshaped(call.input(), shape);
}

absl::StatusOr<Value> ExpandUnitAxis(const OpCall& call) {
  const int64_t axis = call.Integer("axis");
  const int rank = call.input().rank() + 1;
  if (axis < -rank || axis >= rank)
    return Invalid("axis ", axis, " is out of range for a result of ", rank, " axes");
  WK_RETURN_IF_ERROR(CheckShape(Shape(rank)));
  return WithUnitAxis(call.input(), static_cast<int>(axis + rank) % rank);
}

absl::StatusOr<Value> ExpandBroadcastTo(const OpCall& call) {
  const Shape shape = call.Integers("shape");
  WK_RETURN_IF_ERROR(CheckShape(shape));
  WK_ASSIGN_OR_RETURN(const Shape common, BroadcastShapes(call.input().shape(), shape));
  if (common != shape) {
    return Invalid(ToString(call.input().type()), " does not broadcast to ", ToString(shape));
  }
  return Broadcast(call.input(), shape);
}

absl::StatusOr<Value> ExpandTranspose(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(std::vector<int> perm, call.Axes("perm"));
  if (!call.Has("perm")) std::reverse(perm.begin(), perm.end());
  if (std::ssize(perm) != call.input().rank()) {
    return Invalid("perm must list every axis of ", ToString(call.input().type()), ", but is ",
                   call.Get("perm").ToString());
  }
  return Permuted(call.input(), perm);
}

absl::StatusOr<Value> ExpandSwapAxes(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int first, call.Axis("axis1"));
  WK_ASSIGN_OR_RETURN(const int second, call.Axis("axis2"));
  std::vector<int> perm(call.input().rank());
  std::iota(perm.begin(), perm.end(), 0);
  std::swap(perm[first], perm[second]);
  return Permuted(call.input(), perm);
}

absl::StatusOr<Value> ExpandSlice(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  const int64_t size = call.input().size(axis);
  const int64_t step = std::clamp(call.Integer("step"), -size - 1, size + 1);
  if (step == 0) return Invalid("step must not be 0");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto bound = [&](const char* name, int64_t fallback) {
    if (!call.Has(name)) return fallback;
    const int64_t given = call.Integer(name);
    return std::clamp(given < 0 ? given + size : given, lowest, highest);
  };
  const int64_t start = bound("start", step > 0 ? lowest : highest);
  const int64_t stop = bound("stop", step > 0 ? highest : lowest);
  const int64_t span = std::max<int64_t>(step > 0 ? stop - start : start - stop, 0);
  return Sliced(call.input(), axis, start, CeilDiv(span, std::abs(step)), step);
}

absl::StatusOr<Value> ExpandPad(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  return Extended(call.input(), axis, call.Integer("before"), call.Integer("after"),
                  {call.Text("mode"), call.Number("value")});
}

absl::StatusOr<Value> ExpandPadOrTrim(const OpCall& call, const Value& x) {
  const double length = std::round(call.Number("seconds") * call.Number("fs"));
  if (call.Number("fs") <= 0 || length < 0 || length > kMaxElements)
    return Invalid("fs must be positive, and seconds from 0 to 2^56 samples");
  if (call.Number("seconds") == 0) return x;
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {static_cast<int64_t>(length)})));
  return Resized(x, LastAxis(x), static_cast<int64_t>(length));
}

absl::StatusOr<Value> ExpandFrame(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  return CheckedFrames(call.input(), axis, call.Integer("length"), call.Integer("hop"));
}

absl::StatusOr<Value> ExpandRoll(const OpCall& call) {
  const Value x = call.input();
  if (!call.Has("axis")) {
    return Reshaped(Rolled(Reshaped(x, {x.elements()}), 0, call.Integer("shift")), x.shape());
  }
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  return Rolled(x, axis, call.Integer("shift"));
}

absl::StatusOr<Value> ExpandShift(const OpCall& call, int direction) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  Value x = call.input();
  for (const int axis : axes) x = Rolled(x, axis, direction * (x.size(axis) / 2));
  return x;
}

absl::StatusOr<Value> ExpandConcat(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  const DType dtype = call.CommonType();
  Shape total = call.input().shape();
  total[axis] = 0;
  Values parts;
  for (int i = 0; i < call.input_count(); ++i) {
    const Value part = call.input(i);
    Shape expected = total;
    if (part.rank() > axis) expected[axis] = part.size(axis);
    if (part.shape() != expected) {
      return Invalid("the shapes ", ToString(call.input().shape()), " and ", ToString(part.shape()),
                     " may differ only on axis ", axis);
    }
    total[axis] += part.size(axis);
    WK_RETURN_IF_ERROR(CheckShape(total));
    parts.push_back(CastTo(part, dtype));
  }
  return Joined(parts, axis);
}

absl::StatusOr<Value> ExpandFlip(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  Value x = call.input();
  for (const int axis : axes) x = Flipped(x, axis);
  return x;
}

absl::StatusOr<Value> ExpandGather(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  const Value data = call.input(0);
  const Value given = call.input(1);
  if (IsFloating(given.dtype()) || IsComplex(given.dtype()) || given.dtype() == DType::kBool) {
    return Invalid("the indices must be integers, but are ", Name(given.dtype()));
  }
  const int64_t size = data.size(axis);
  if (size > std::numeric_limits<int32_t>::max()) {
    return PastLimit("axis ", axis, " has ", size, " elements; the limit is 2^31 - 1");
  }
  Shape shape = data.shape();
  const Shape inserted = given.shape();
  shape.insert(shape.erase(shape.begin() + axis), inserted.begin(), inserted.end());
  WK_RETURN_IF_ERROR(CheckShape(shape));
  if (Elements(shape) == 0) return call.builder().Constant(Tensor(TensorType{data.dtype(), shape}));
  if (size == 0) return Invalid("axis ", axis, " is empty, so no index is in range");

  const Value indices = SizeOf(given.dtype()) < 4 ? CastTo(given, DType::kInt32) : given;
  const Term count = Term::Literal(Scalar::Int(size), indices.dtype());
  const Value from_start = Map(indices, [&](const Term& i) {
    return term::Select(term::Less(i, term::Number(0, i)), term::Add(i, count), i);
  });
  const Value in_range = Map(from_start, [&](const Term& i) {
    return term::And(term::Less(i, count), term::Not(term::Less(i, term::Number(0, i))));
  });
  call.builder().Require(in_range, absl::StrCat("an index is out of range for axis ", axis, " of ",
                                                ToString(data.type())));

  Coords index = AxesOf(shape);
  const Coords lookup(index.begin() + axis, index.begin() + axis + indices.rank());
  index.insert(index.erase(index.begin() + axis, index.begin() + axis + indices.rank()),
               Index::Variable(static_cast<int>(shape.size()), size));
  return call.builder().Add(prim::View{.index = index, .lookup = lookup, .lookup_size = size},
                            {data, CastTo(from_start, DType::kInt32)}, {data.dtype(), shape});
}

}  // namespace

absl::StatusOr<Value> CheckedPad(const Value& x, int axis, int64_t before, int64_t after,
                                 PadMode mode) {
  Shape shape = x.shape();
  shape[axis] += before + after;
  WK_RETURN_IF_ERROR(CheckShape(shape));
  if (mode != PadMode::kConstant && x.size(axis) == 0 && shape[axis] > 0) {
    return Invalid("the input ", ToString(x.type()), " has no samples to extend");
  }
  return Padded(x, axis, before, after, mode);
}

absl::StatusOr<Value> CheckedFrames(const Value& x, int axis, int64_t length, int64_t hop) {
  if (x.size(axis) < length) {
    return Invalid("a frame's length is ", length, ", but axis ", axis, " of ", ToString(x.type()),
                   " is shorter; pad it first");
  }
  Shape shape = x.shape();
  shape[axis] = (shape[axis] - length) / hop + 1;
  shape.insert(shape.begin() + axis + 1, length);
  WK_RETURN_IF_ERROR(CheckShape(shape));
  return Framed(x, axis, length, hop);
}

std::vector<OpDef> LayoutOps() {
  using enum AttrKind;
  const AttrDef last_axis = {"axis", kInteger, "The axis to work along.", -1};
  const AttrDef first_axis = {"axis", kInteger, "The axis to work along.", 0};
  const AttrDef axes = {"axes", kIntegers, "The axes to shift. Default: all."};
  return {
      {"reshape",
       "The same elements in another shape.",
       {"x"},
       {Required({"shape", kIntegers, "The new shape; one size may be -1."})},
       ExpandReshape},
      {"squeeze",
       "Removes an axis of size 1.",
       {"x"},
       {Required({"axis", kInteger, "Where that axis is."})},
       ExpandSqueeze},
      {"expand_dims",
       "Inserts an axis of size 1.",
       {"x"},
       {Required({"axis", kInteger, "Where that axis is."})},
       ExpandUnitAxis},
      {"broadcast_to",
       "Repeats along new axes and axes of size 1.",
       {"x"},
       {Required({"shape", kIntegers, "The new shape."})},
       ExpandBroadcastTo},
      {"transpose",
       "Reorders the axes.",
       {"x"},
       {{"perm", kIntegers, "The input's axes in their new order. Default: reversed."}},
       ExpandTranspose},
      {"swapaxes",
       "Exchanges two axes.",
       {"x"},
       {Required({"axis1", kInteger, "One axis."}), Required({"axis2", kInteger, "The other."})},
       ExpandSwapAxes},
      {"slice",
       "x[start:stop:step] along one axis, as in Python.",
       {"x"},
       {last_axis,
        {"start", kInteger, "The first index. Default: the end that the step leads away from."},
        {"stop", kInteger, "The index to stop before. Default: past the other end."},
        {"step", kInteger, "May be negative.", 1}},
       ExpandSlice},
      {"pad",
       "Extends one axis, as numpy.pad does.",
       {"x"},
       {last_axis,
        {"before", kSize, "Elements to add at the start.", 0},
        {"after", kSize, "Elements to add at the end.", 0},
        {"mode", kChoice,
         "What to add. antireflect and odd_symmetric are NumPy's odd reflections; antisymmetric, "
         "smooth and line are as in scipy.signal.upfirdn.",
         "constant", Extension::Modes()},
        {"value", kReal, "The constant, or where linear_ramp ends.", 0}},
       ExpandPad},
      AxisOp("pad_or_trim",
             "Ends a signal after so many seconds, with zeros if it is shorter, as Whisper does.",
             {{"seconds", kNumber, "0 leaves it as it is.", 30},
              {"fs", kNumber, "The sample rate.", 16000}},
             ExpandPadOrTrim),
      {"frame",
       "Turns an axis into (frames, length); a partial last frame is dropped.",
       {"x"},
       {Required({"length", kLength, "Samples in a frame."}),
        Required({"hop", kLength, "Samples from one frame's start to the next."}), last_axis},
       ExpandFrame},
      {"roll",
       "Moves elements toward the end; those that fall off come back at the start.",
       {"x"},
       {Required({"shift", kInteger, "How many places; may be negative."}),
        {"axis", kInteger, "The axis to roll. Default: all elements in their flat order."}},
       ExpandRoll},
      {"flip",
       "Reverses the order along some axes.",
       {"x"},
       {{"axes", kIntegers, "Default: all."}},
       ExpandFlip},
      {"concat",
       "Joins tensors end to end.",
       {"parts"},
       {first_axis},
       ExpandConcat,
       /*variadic=*/true},
      {"fftshift",
       "Moves frequency 0 to the middle.",
       {"x"},
       {axes},
       [](const OpCall& call) { return ExpandShift(call, 1); }},
      {"ifftshift",
       "Undoes fftshift.",
       {"x"},
       {axes},
       [](const OpCall& call) { return ExpandShift(call, -1); }},
      {"gather",
       "Picks by index, as numpy.take does. An index out of range fails the run.",
       {"data", "indices"},
       {first_axis},
       ExpandGather},
  };
}

Operand Reshape(const Arg& x, const Shape& shape) {
  return Build("reshape", {x}, {{"shape", shape}});
}

Operand Squeeze(const Arg& x, int64_t axis) { return Build("squeeze", {x}, {{"axis", axis}}); }
Operand ExpandDims(const Arg& x, int64_t axis) {
  return Build("expand_dims", {x}, {{"axis", axis}});
}

Operand BroadcastTo(const Arg& x, const Shape& shape) {
  return Build("broadcast_to", {x}, {{"shape", shape}});
}

Operand Transpose(const Arg& x, const std::vector<int64_t>& perm) {
  return Build("transpose", {x}, IfGiven("perm", perm));
}

Operand SwapAxes(const Arg& x, int64_t axis1, int64_t axis2) {
  return Build("swapaxes", {x}, {{"axis1", axis1}, {"axis2", axis2}});
}

Operand Slice(const Arg& x, const SliceOptions& options) {
  Attrs attrs = {{"axis", options.axis}, {"step", options.step}};
  SetIfGiven(attrs, "start", options.start);
  SetIfGiven(attrs, "stop", options.stop);
  return Build("slice", {x}, std::move(attrs));
}

Operand Pad(const Arg& x, const PadOptions& options) {
  return Build("pad", {x},
               {{"axis", options.axis},
                {"before", options.before},
                {"after", options.after},
                {"mode", options.mode},
                {"value", options.value}});
}

Operand PadOrTrim(const Arg& x, double seconds, double fs, int64_t axis) {
  return Build("pad_or_trim", {x}, {{"seconds", seconds}, {"fs", fs}, {"axis", axis}});
}

Operand Frame(const Arg& x, const FrameOptions& options) {
  return Build("frame", {x},
               {{"length", options.length}, {"hop", options.hop}, {"axis", options.axis}});
}

Operand Roll(const Arg& x, int64_t shift, std::optional<int64_t> axis) {
  Attrs attrs = {{"shift", shift}};
  SetIfGiven(attrs, "axis", axis);
  return Build("roll", {x}, std::move(attrs));
}

Operand Flip(const Arg& x, const std::vector<int64_t>& axes) {
  return Build("flip", {x}, IfGiven("axes", axes));
}

Operand Concat(const std::vector<Arg>& parts, int64_t axis) {
  return Build("concat", parts, {{"axis", axis}});
}

Operand FftShift(const Arg& x, const std::vector<int64_t>& axes) {
  return Build("fftshift", {x}, IfGiven("axes", axes));
}

Operand IfftShift(const Arg& x, const std::vector<int64_t>& axes) {
  return Build("ifftshift", {x}, IfGiven("axes", axes));
}

Operand Gather(const Arg& data, const Arg& indices, int64_t axis) {
  return Build("gather", {data, indices}, {{"axis", axis}});
}

}  // namespace wavekiln

// TensorFlow's table. Its windows and mel matrices are spelled out in plain ops.

#include <numeric>

#include "absl/strings/ascii.h"
#include "wavekiln/tools/import/call.h"
#include "wavekiln/tools/import/gather.h"

namespace wavekiln::foreign {
namespace tensorflow_ops {
namespace {

using In = const Call&;

constexpr int64_t kMostParts = 1 << 16;

Sym Sizes(In in, const Ints& sizes) {
  return IntsAs(in.sketch(), sizes, in.Type("out_type", "int32"));
}

Results StridedSlice(In in) {
  const Ints begin = in[1].AsInts();
  const Ints end = in[2].AsInts();
  const Ints steps = in[3].AsInts();
  const auto count = static_cast<int>(begin.size());
  if (end.size() != begin.size() || steps.size() != begin.size() || count > 62)
    Refuse("its begin, end and strides differ in number");
  const auto has = [&](const char* mask, int i) { return (in.Int(mask, 0) >> i & 1) != 0; };
  Sym x = in[0];
  for (int i = 0, axis = 0; i < count; ++i) {
    if (has("ellipsis_mask", i)) {
      axis = x.rank();
      for (int later = i + 1; later < count; ++later) axis -= has("new_axis_mask", later) ? 0 : 1;
    } else if (has("new_axis_mask", i)) {
      x = Unsqueeze(x, {axis++});
    } else if (has("shrink_axis_mask", i)) {
      x = Pick(x, axis, begin[i]);
    } else {
      const int64_t first = steps[i] > 0 ? 0 : -1;
      const int64_t past = steps[i] > 0 ? x.size(axis) : -x.size(axis) - 1;
      x = Slice(x, axis++, has("begin_mask", i) ? first : begin[i],
                has("end_mask", i) ? past : end[i], steps[i]);
    }
  }
  return x;
}

Results Slicing(In in) {
  const Ints begin = in[1].AsInts();
  const Ints sizes = in[2].AsInts();
  Sym x = in[0];
  if (std::ssize(begin) != x.rank() || std::ssize(sizes) != x.rank())
    Refuse("it needs a begin and a size for each axis of ", ToString(x.shape()));
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t end =
        sizes[axis] == -1 ? x.size(axis) : Bounded(begin[axis]) + Bounded(sizes[axis]);
    if (begin[axis] < 0 || end < begin[axis] || end > x.size(axis))
      Refuse(begin[axis], " to ", end, " is out of range for axis ", axis, " of ",
             ToString(x.shape()));
    x = Slice(x, axis, begin[axis], end);
  }
  return x;
}

Results Splitting(In in) {
  const int64_t parts = in.Int("num_split");
  if (parts < 1 || parts > kMostParts)
    Refuse("num_split must be from 1 to ", kMostParts, ", not ", parts);
  return Split(in[1], in[0].AsInt(), Ints(parts, in[1].size(in[0].AsInt()) / parts));
}

Results SplitV(In in) {
  Ints sizes = in[1].AsInts();
  int64_t rest = in[0].size(in[2].AsInt());
  for (const int64_t size : sizes) rest = Bounded(rest - std::max<int64_t>(Bounded(size), 0));
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) *open = rest;
  return Split(in[0], in[2].AsInt(), sizes);
}

Results Pack(In in) {
  Syms parts = in.All();
  for (Sym& part : parts) part = Unsqueeze(part, {in.Int("axis", 0)});
  return Concat(parts, in.Int("axis", 0));
}

Results Unpack(In in) {
  const int64_t axis = in.Int("axis", 0);
  if (in[0].size(axis) > kMostParts) Refuse("it has more than ", kMostParts, " results");
  Syms parts;
  for (int64_t i = 0; i < in[0].size(axis); ++i) parts.push_back(Pick(in[0], axis, i));
  return parts;
}

Results ConcatV2(In in) {
  Syms parts = in.All();
  parts.pop_back();
  return Concat(parts, in[in.count() - 1].AsInt());
}

Results Padding(In in) {
  const Ints pads = in[1].AsInts();
  const std::string mode = absl::AsciiStrToLower(in.Text("mode", "constant"));
  Sym x = in[0];
  if (pads.size() != 2 * x.shape().size())
    Refuse("it needs two paddings for each axis of ", ToString(x.shape()));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = pads[2 * axis];
    const int64_t after = pads[2 * axis + 1];
    if (mode != "symmetric") {
      x = Pad(x, axis, before, after, mode, in.Optional(2));
      continue;
    }
    const Sym mirror = Op("flip", {x}, {{"axes", axis}});
    x = Concat({Slice(mirror, axis, x.size(axis) - Bounded(before), x.size(axis)), x,
                Slice(mirror, axis, 0, after)},
               axis);
  }
  return x;
}

Results Roll(In in) {
  const Ints shifts = in[1].AsInts();
  const Ints axes = in[2].AsInts();
  if (shifts.size() != axes.size()) Refuse("its shifts and axes differ in number");
  Sym x = in[0];
  for (size_t i = 0; i < axes.size(); ++i)
    x = Op("roll", {x}, {{"shift", shifts[i]}, {"axis", axes[i]}});
  return x;
}

Results GatherV2(In in) {
  if (in.Int("batch_dims", 0) != 0) Refuse("batch_dims is not supported");
  return Gather(in[0], in[1], in.Has(2) ? in[2].AsInt() : 0);
}

Results BroadcastArgs(In in) {
  for (const int i : {0, 1}) Must(CheckShape(in[i].AsInts()));
  return IntsAs(in.sketch(), Must(BroadcastShapes(in[0].AsInts(), in[1].AsInts())), in[0].dtype());
}

// A vector chooses along the first axis.
Results Select(In in) {
  Shape shape = in[0].shape();
  shape.resize(std::max(in[0].rank(), in[1].rank()), 1);
  return Op("where", {Reshape(in[0], shape), in[1], in[2]});
}

Results MatMul(In in) {
  const auto operand = [&](int i, const char* transposed, const char* adjoint) {
    const Sym x = in.Flag(adjoint) ? Op("conj", {in[i]}) : in[i];
    return in.Flag(transposed) || in.Flag(adjoint) ? MoveAxis(x, -1, -2) : x;
  };
  return Op("matmul", {operand(0, "transpose_a", "adj_x"), operand(1, "transpose_b", "adj_y")});
}

// Dividing by what was really added to 1 undoes the rounding of that sum.
Results Log1p(In in) {
  const Sym sum = in[0] + in[0].Like(1);
  const Sym added = sum - sum.Like(1);
  return Op("where", {Op("equal", {added, in[0]}), Op("log", {sum}),
                      Op("where", {added, Op("log", {sum}) * (in[0] / added), in[0]})});
}

Results BiasAdd(In in) {
  if (in.Text("data_format", "NHWC") != "NHWC") Refuse("only the format NHWC is supported");
  return in[0] + in[1];
}

// The reader adds one with a "side" for each use of one without.
Results Switch(In in) {
  if (!in.HasAttr("side")) return in.All();
  if ((in[1].AsNumber() != 0) != in.Flag("side")) throw Refusal{NotTaken()};
  return in[0];
}

Results Merge(In in) {
  for (int i = 0; i < in.count(); ++i) {
    if (in.IsTaken(i)) return in[i];
  }
  throw Refusal{NotTaken()};
}

ForeignOps Control() {
  const Translator all = [](In in) { return in.All(); };
  return {{"If", If, "",
           "The condition must be known when compiling, as one about shapes is. So must that of "
           "`StatelessIf` and `Switch`."},
          {"StatelessIf", If},
          {"Switch", Switch},
          {"Merge", Merge},
          {"NoOp", [](In) { return Syms(); }},
          {"IdentityN", all},
          {"PartitionedCall", all},
          {"StatefulPartitionedCall", all}};
}

Translator Reduction(const char* op) {
  return [=](In in) { return Reduce(op, in[0], in[1].AsInts(), in.Flag("keep_dims")); };
}

Translator Search(const char* op) {
  return [=](In in) {
    return Cast(Op(op, {in[0]}, {{"axis", in[1].AsInt()}}), in.Type("output_type", "int64"));
  };
}

ForeignOps Transforms() {
  ForeignOps ops;
  for (const std::string kind : {"FFT", "IFFT", "RFFT", "IRFFT"}) {
    for (const char* rank : {"", "2D", "3D"}) {
      const auto translate = [ours = absl::AsciiStrToLower(kind + rank)](In in) {
        return Op(ours, {in[0]}, in.Has(1) ? Attrs{{"fft_length", in[1].AsInts()}} : Attrs());
      };
      ops.push_back({kind + rank, translate, "",
                     kind + rank == "RFFT" ? "Like the other real transforms, it pads an input "
                                             "that is shorter than `fft_length`."
                                           : ""});
      if (kind.find('R') == std::string::npos) ops.push_back({"Batch" + kind + rank, translate});
    }
  }
  return ops;
}

ForeignOps Arithmetic() {
  return {
      {"Abs", As("abs")},
      {"Add", As("add")},
      {"AddN", Chained("add")},
      {"AddV2", As("add")},
      {"Angle", As("angle")},
      {"Atan", As("atan")},
      {"Atan2",
       [](In in) {
         return Op("angle", {Op("complex", {in[1], in[0]})});
       }},
      {"BiasAdd", BiasAdd, "", "Channels last."},
      {"Cast", [](In in) { return Cast(in.AsGiven(0), in.Type("DstT")); }},
      {"Ceil", As("ceil")},
      {"Complex", As("complex")},
      {"ComplexAbs", As("abs")},
      {"Conj", As("conj")},
      {"Cos", As("cos")},
      {"Div", [](In in) { return Quotient(in[0], in[1]); }},
      {"DivNoNan",
       [](In in) {
         return Op("where", {in[1], in[0] / in[1], in[0].Like(0)});
       }},
      {"Equal", As("equal")},
      {"Exp", As("exp")},
      {"Floor", As("floor")},
      {"FloorDiv", As("floor_divide")},
      {"FloorMod", As("remainder")},
      {"Greater", As("greater")},
      {"GreaterEqual", As("greater_equal")},
      {"Imag", As("imag")},
      {"IsNan", IsNan},
      {"Less", As("less")},
      {"LessEqual", As("less_equal")},
      {"Log", As("log")},
      {"Log1p", Log1p},
      {"LogicalAnd", As("bitwise_and")},
      {"LogicalNot", As("bitwise_not")},
      {"LogicalOr", As("bitwise_or")},
      {"Maximum", As("maximum")},
      {"Minimum", As("minimum")},
      {"Mul", As("mul")},
      {"Neg", As("neg")},
      {"NotEqual", As("not_equal")},
      {"Pow", [](In in) { return Power(in[0], in[1]); }},
      {"Real", As("real")},
      {"RealDiv", [](In in) { return Quotient(in[0], in[1]); }},
      {"Reciprocal", Reciprocal},
      {"Relu", Relu},
      {"Round", As("round")},
      {"Rsqrt", [](In in) { return in[0].Like(1) / Op("sqrt", {in[0]}); }},
      {"Select", Select},
      {"SelectV2", As("where")},
      {"Sign", [](In in) { return Sign(in[0]); }},
      {"Sin", As("sin")},
      {"Sqrt", As("sqrt")},
      {"Square", As("square")},
      {"SquaredDifference", [](In in) { return Cast(Op("abs2", {in[0] - in[1]}), in[0].dtype()); }},
      {"Sub", As("sub")},
  };
}

ForeignOps Arrays() {
  return {
      {"BroadcastArgs", BroadcastArgs},
      {"BroadcastTo", [](In in) { return BroadcastTo(in[0], in[1].AsInts()); }},
      {"ConcatV2", ConcatV2},
      {"Const", [](In in) { return in.Constant("value"); }},
      {"EnsureShape", Identity, "", "The shape is not checked."},
      {"ExpandDims", [](In in) { return Unsqueeze(in[0], {in[1].AsInt()}); }},
      {"Fill", [](In in) { return BroadcastTo(in[1], in[0].AsInts()); }},
      {"Gather", GatherV2},
      {"GatherV2", GatherV2, "", "Without `batch_dims`."},
      {"Identity", Identity},

      {"MirrorPad", Padding},
      {"OnesLike", [](In in) { return BroadcastTo(in[0].Like(1), in[0].shape()); }},
      {"Pack", Pack},
      {"Pad", Padding},
      {"PadV2", Padding},
      {"PlaceholderWithDefault", Identity, "", "Always its default."},
      {"Range", [](In in) { return Range(in[0], in[1], in[2]); }},
      {"Rank", [](In in) { return Reshape(Sizes(in, {in[0].rank()}), {}); }},
      {"Reshape", [](In in) { return Reshape(in[0], in[1].AsInts()); }},
      {"ReverseV2",
       [](In in) {
         return Op("flip", {in[0]}, {{"axes", in[1].AsInts()}});
       }},
      {"Roll", Roll},
      {"Shape", [](In in) { return Sizes(in, in[0].shape()); }},
      {"Size", [](In in) { return Reshape(Sizes(in, {in[0].elements()}), {}); }},
      {"Slice", Slicing},
      {"Split", Splitting},
      {"SplitV", SplitV},
      {"Squeeze", [](In in) { return Squeeze(in[0], in.List("squeeze_dims")); }},
      {"StopGradient", Identity},
      {"StridedSlice", StridedSlice},
      {"Tile", [](In in) { return Tile(in[0], in[1].AsInts()); }},
      {"Transpose", [](In in) { return Transpose(in[0], in[1].AsInts()); }},
      {"Unpack", Unpack},
      {"ZerosLike", [](In in) { return BroadcastTo(in[0].Like(0), in[0].shape()); }},

      {"ArgMax", Search("argmax")},
      {"ArgMin", Search("argmin")},
      {"BatchMatMul", MatMul},
      {"BatchMatMulV2", MatMul},
      {"MatMul", MatMul},
      {"Cumsum",
       [](In in) {
         return CumSum(in[0], in[1].AsInt(), in.Flag("exclusive"), in.Flag("reverse"));
       }},
      {"All", Reduction("min")},
      {"Any", Reduction("max")},
      {"Max", Reduction("max")},
      {"Mean", Reduction("mean")},
      {"Min", Reduction("min")},
      {"Prod", Reduction("prod")},
      {"Sum", Reduction("sum")},
  };
}

}  // namespace
}  // namespace tensorflow_ops

const ForeignOps& TensorFlowOps() {
  static const auto* const ops = Joined({tensorflow_ops::Transforms(), tensorflow_ops::Arithmetic(),
                                         tensorflow_ops::Arrays(), tensorflow_ops::Control()});
  return *ops;
}

}  // namespace wavekiln::foreign

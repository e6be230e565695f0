// ONNX's table, and its ops on arrays.

#include "wavekiln/tools/import/gather.h"
#include "wavekiln/tools/import/onnx_layers.h"
#include "wavekiln/tools/import/onnx_signal.h"

namespace wavekiln::foreign {
namespace onnx_ops {
namespace {

using In = const Call&;

Results Constant(In in) {
  Sketch& sketch = in.sketch();
  if (in.HasAttr("value_int"))
    return Reshape(sketch.Constant(Tensor(Ints{in.Int("value_int")})), {});
  if (in.HasAttr("value_float"))
    return Reshape(
        sketch.Constant(Tensor(std::vector{static_cast<float>(in.Number("value_float"))})), {});
  return in.Constant(in.HasAttr("value_ints")     ? "value_ints"
                     : in.HasAttr("value_floats") ? "value_floats"
                                                  : "value");
}

Results ConstantOfShape(In in) {
  const Sym value =
      in.HasAttr("value") ? in.Constant("value") : in.sketch().Constant(Tensor(std::vector{0.0F}));
  return BroadcastTo(Reshape(value, {}), in[0].AsInts());
}

Results ShapeOf(In in) {
  return Slice(in.sketch().Constant(Tensor(in[0].shape())), 0, in.Int("start", 0),
               in.Int("end", INT64_MAX));
}

Results Reshaping(In in) {
  Shape shape = in[1].AsInts();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && !in.Flag("allowzero")) shape[axis] = in[0].size(axis);
  }
  return Reshape(in[0], shape);
}

Results Flatten(In in) {
  const Shape& shape = in[0].shape();
  const auto split = in.Int("axis", 1) == in[0].rank()
                         ? shape.end()
                         : shape.begin() + in[0].Axis(in.Int("axis", 1));
  return Reshape(in[0], {Elements({shape.begin(), split}), Elements({split, shape.end()})});
}

Results Expand(In in) {
  const Shape shape = in[1].AsInts();
  Must(CheckShape(shape));
  return BroadcastTo(in[0], Must(BroadcastShapes(in[0].shape(), shape)));
}

Results Transposing(In in) {
  const Ints axes = Iota(in[0].rank());
  return Transpose(in[0], in.List("perm", {axes.rbegin(), axes.rend()}));
}

Results Slicing(In in) {
  const Ints starts = in.List(1, "starts");
  const Ints ends = in.List(2, "ends");
  const Ints axes = in.List(3, "axes", Iota(std::ssize(starts)));
  const Ints steps = in.List(4, "steps", Ints(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    Refuse("its starts, ends, axes and steps differ in number");
  Sym x = in[0];
  // Unlike Python, ONNX moves a start before the axis to its first element in either direction.
  for (size_t i = 0; i < starts.size(); ++i)
    x = Slice(x, axes[i], std::max(starts[i], -x.size(axes[i])), ends[i], steps[i]);
  return x;
}

Results Splitting(In in) {
  const int64_t axis = in.Int("axis", 0);
  const int64_t size = in[0].size(axis);
  Ints even(in.results(), CeilDiv(size, std::max(in.results(), 1)));
  if (!even.empty()) even.back() = size - even[0] * (in.results() - 1);
  return Split(in[0], axis, in.List(1, "split", even));
}

Results Padding(In in) {
  const Ints pads = in.List(1, "pads");
  const Ints axes = in.List(3, "axes", Iota(in[0].rank()));
  if (pads.size() != 2 * axes.size())
    Refuse("it needs ", 2 * axes.size(), " pads, not ", pads.size());
  const Sym fill = in.Has(2) ? in[2] : in[0].Like(in.Number("value", 0));
  Sym x = in[0];
  for (size_t i = 0; i < axes.size(); ++i)
    x = Pad(x, axes[i], pads[i], pads[i + axes.size()], in.Text("mode", "constant"), fill);
  return x;
}

Results Clip(In in) {
  Sym x = in[0];
  if (in.Has(1) || in.HasAttr("min"))
    x = Op("maximum", {x, in.Has(1) ? in[1] : x.Like(in.Number("min"))});
  if (in.Has(2) || in.HasAttr("max"))
    x = Op("minimum", {x, in.Has(2) ? in[2] : x.Like(in.Number("max"))});
  return x;
}

// `before` and `after` are maps around the reduction.
ForeignOp Reduction(const char* name, const char* op, const char* before = "copy",
                    const char* after = "copy") {
  const auto translate = [=](In in) {
    Ints axes = in.List(1, "axes");
    if (axes.empty() && !in.Flag("noop_with_empty_axes")) axes = Iota(in[0].rank());
    const auto mapped = [](const std::string& map, Sym x) {
      return map == "copy" ? x : Cast(Op(map, {x}), x.dtype());
    };
    return mapped(after, Reduce(op, mapped(before, in[0]), axes, in.Flag("keepdims", true)));
  };
  return {name, translate, "axes keepdims noop_with_empty_axes"};
}

ForeignOp Search(const char* name, const char* op) {
  const auto translate = [=](In in) {
    const int64_t axis = in.Int("axis", 0);
    const Attrs attrs = {{"axis", axis}, {"keepdims", in.Flag("keepdims", true)}};
    if (!in.Flag("select_last_index")) return Op(op, {in[0]}, attrs);
    const Sym from_end = Op(op, {Op("flip", {in[0]}, {{"axes", axis}})}, attrs);
    return from_end.Like(static_cast<double>(in[0].size(axis) - 1)) - from_end;
  };
  return {name, translate, "axis keepdims select_last_index"};
}

Results Gemm(In in) {
  const auto scaled = [&](Sym x, const char* by) {
    return in.Number(by, 1) == 1 ? x : x * x.Like(in.Number(by));
  };
  const auto turned = [&](int i, const char* flag) {
    return in.Flag(flag) && in[i].rank() > 1
               ? Op("swapaxes", {in[i]}, {{"axis1", -1}, {"axis2", -2}})
               : in[i];
  };
  const Sym product = scaled(Op("matmul", {turned(0, "transA"), turned(1, "transB")}), "alpha");
  return in.Has(2) && in.Number("beta", 1) != 0 ? product + scaled(in[2], "beta") : product;
}

Results Tiling(In in) {
  if (in.opset() >= 6) return Tile(in[0], in[1].AsInts());
  Ints repeats(in[0].rank(), 1);
  repeats[in[0].Axis(Cast(in[2], DType::kInt64).AsInt())] = Cast(in[1], DType::kInt64).AsInt();
  return Tile(in[0], repeats);
}

Results HammingWindow(In in) {
  if (in.opset() < 29) return CosineWindow(25.0 / 46, 21.0 / 46, 0)(in);
  return CosineWindow(in.Number("alpha", 0.54), in.Number("beta", 0.46), 0)(in);
}

ForeignOps Arithmetic() {
  return {
      {"Abs", As("abs")},
      {"Add", As("add")},
      {"And", As("bitwise_and")},
      {"Atan", As("atan")},
      {"Cast", [](In in) { return Cast(in.AsGiven(0), in.Type("to")); }, "to saturate round_mode"},
      {"CastLike", [](In in) { return Cast(in.AsGiven(0), in.AsGiven(1).dtype()); },
       "saturate round_mode"},
      {"Ceil", As("ceil")},
      {"Clip", Clip, "min max"},
      {"Cos", As("cos")},
      {"Div", [](In in) { return Quotient(in[0], in[1]); }},
      {"Equal", As("equal")},
      {"Exp", As("exp")},
      {"Floor", As("floor")},
      {"Greater", As("greater")},
      {"GreaterOrEqual", As("greater_equal")},
      {"IsNaN", IsNan},
      {"Less", As("less")},
      {"LessOrEqual", As("less_equal")},
      {"Log", As("log")},
      {"Max", Chained("maximum")},
      {"Mean", [](In in) { return Chained("add")(in)[0] / in[0].Like(in.count()); }},
      {"Min", Chained("minimum")},
      {"Mod",
       [](In in) {
         return in.Flag("fmod") ? TruncatedRemainder(in[0], in[1]) : Op("remainder", in.All());
       },
       "fmod"},
      {"Mul", As("mul")},
      {"Neg", As("neg")},
      {"Not", As("bitwise_not")},
      {"Or", As("bitwise_or")},
      {"Pow", [](In in) { return Power(in[0], in[1]); }},
      {"Reciprocal", Reciprocal},
      {"Relu", Relu},
      {"Round", As("round")},
      {"Sign", [](In in) { return Sign(in[0]); }},
      {"Sin", As("sin")},
      {"Sqrt", As("sqrt")},
      {"Sub", As("sub")},
      {"Sum", Chained("add")},
      {"Where", As("where")},
      {"Xor", As("bitwise_xor")},
  };
}

ForeignOps Arrays() {
  return {
      {"Concat",
       [](In in) { return Concat(in.All(), in.opset() < 4 ? in.Int("axis", 1) : in.Int("axis")); },
       "axis"},
      {"Constant", Constant, "value value_int value_ints value_float value_floats"},
      {"ConstantOfShape", ConstantOfShape, "value"},
      {"Expand", Expand},
      {"Flatten", Flatten, "axis"},
      {"Gather", [](In in) { return Gather(in[0], in[1], in.Int("axis", 0)); }, "axis"},
      {"Identity", Identity},
      {"If", If, "", "The condition must be known when compiling, as one about shapes is."},
      {"Pad", Padding, "mode pads value"},
      {"Range", [](In in) { return Range(in[0], in[1], in[2]); }, "stash_type"},
      {"Reshape", Reshaping, "allowzero"},
      {"Shape", ShapeOf, "start end"},
      {"Size",
       [](In in) { return Reshape(in.sketch().Constant(Tensor(Ints{in[0].elements()})), {}); }},
      {"Slice", Slicing, "starts ends axes"},
      {"Split", Splitting, "axis split num_outputs"},
      {"Squeeze", [](In in) { return Squeeze(in[0], in.List(1, "axes")); }, "axes"},
      {"Tile", Tiling},
      {"Transpose", Transposing, "perm"},
      {"Unsqueeze", [](In in) { return Unsqueeze(in[0], in.List(1, "axes")); }, "axes"},

      Search("ArgMax", "argmax"),
      Search("ArgMin", "argmin"),
      {"CumSum",
       [](In in) { return CumSum(in[0], in[1].AsInt(), in.Flag("exclusive"), in.Flag("reverse")); },
       "exclusive reverse"},
      {"Gemm", Gemm, "alpha beta transA transB"},
      {"MatMul", As("matmul")},
      Reduction("ReduceL1", "sum", "abs"),
      Reduction("ReduceL2", "sum", "square", "sqrt"),
      Reduction("ReduceLogSum", "sum", "copy", "log"),
      Reduction("ReduceMax", "max"),
      Reduction("ReduceMean", "mean"),
      Reduction("ReduceMin", "min"),
      Reduction("ReduceProd", "prod"),
      Reduction("ReduceSum", "sum"),
      Reduction("ReduceSumSquare", "sum", "square"),
  };
}

ForeignOps Signals() {
  const std::string window = "periodic output_datatype";
  const std::string conv = "auto_pad dilations group kernel_shape pads strides";
  return {
      {"BlackmanWindow", CosineWindow(0.42, 0.5, 0.08), window},
      {"Conv", Conv, conv, "Any number of axes, as a direct sum."},
      {"ConvTranspose", ConvTranspose, conv + " output_padding output_shape"},
      {"DFT", Dft, "axis inverse onesided",
       "The axis is an attribute before opset 20, and an input from then on. Inverse and one-sided "
       "is `irfft`."},
      {"HammingWindow", HammingWindow, window + " alpha beta",
       "Before opset 29, it has 25/46 where SciPy has 0.54."},
      {"HannWindow", CosineWindow(0.5, 0.5, 0), window},
      {"MelWeightMatrix", MelWeightMatrix, "output_datatype",
       "ONNX's, whose corners are whole bins."},
      {"STFT", Stft, "onesided", "A real signal may lack its last axis of 1."},
  };
}

}  // namespace
}  // namespace onnx_ops

const ForeignOps& OnnxOps() {
  static const auto* const ops =
      Joined({onnx_ops::Arithmetic(), onnx_ops::Arrays(), onnx_ops::Signals(), OnnxActivations(),
              OnnxLayers(), OnnxRecurrentLayers()});
  return *ops;
}

}  // namespace wavekiln::foreign

#include "wavekiln/tools/import/onnx_layers.h"

#include "wavekiln/graph/scalar.h"
#include "wavekiln/tools/import/onnx_geometry.h"

namespace wavekiln::foreign {
namespace {

Ints AxesFrom(int64_t first, Sym x) {
  Ints axes = Iota(x.rank());
  std::erase_if(axes, [&](int64_t axis) { return axis < first; });
  return axes;
}

Sym ForChannels(Sym values, Sym x) {
  Shape column(x.rank() - x.Axis(1), 1);
  column[0] = -1;
  return Reshape(values, column);
}

Sym InverseDeviation(const Call& in, Sym variance) {
  return variance.Like(1) / Op("sqrt", {variance + variance.Like(in.Number("epsilon", 1e-5))});
}

// The result, the mean, and 1 over the deviation.
Syms Standardized(const Call& in, const Ints& axes) {
  const Sym mean = Reduce("mean", in[0], axes, true);
  const Sym level = in[0] - mean;
  const Sym gain = InverseDeviation(in, Reduce("mean", level * level, axes, true));
  return {level * gain, mean, gain};
}

Results BatchNormalization(const Call& in) {
  if (in.Flag("training_mode") || in.results() > 1) Refuse("it is in training mode");
  const Sym gain = in[1] * InverseDeviation(in, in[4]);
  return (in[0] - ForChannels(in[3], in[0])) * ForChannels(gain, in[0]) + ForChannels(in[2], in[0]);
}

Results LayerNormalization(const Call& in) {
  Syms results = Standardized(in, AxesFrom(in[0].Axis(in.Int("axis", -1)), in[0]));
  results[0] = in.Has(2) ? results[0] * in[1] + in[2] : results[0] * in[1];
  return results;
}

int PooledRank(const Call& in) {
  if (in[0].rank() < 3 || in[0].rank() != std::ssize(in.List("kernel_shape")) + 2)
    Refuse("its kernel_shape does not suit ", ToString(in[0].shape()));
  return in[0].rank() - 2;
}

// Along axis 2 + i. The pads hold `pad`, and what ceil_mode adds past them `fill`.
Sym Pooled(const Call& in, Sym x, int i, const char* op, Sym pad, Sym fill) {
  const Geometry geometry(in, x.rank() - 2);
  const int axis = 2 + i;
  const int64_t taps = Bounded(in.List("kernel_shape")[i]);
  const int64_t size = x.size(axis);
  const int64_t stride = geometry.strides[i];
  const auto [before, after] = geometry.PadsFor(i, size, taps);
  x = Pad(x, axis, before, after, "constant", pad);
  const int64_t spare = x.size(axis) - geometry.Span(i, taps);
  const int64_t last = CeilDiv(std::max<int64_t>(spare, 0), stride) * stride;
  // No window may start past the input.
  if (in.Flag("ceil_mode") && last < before + size)
    x = Pad(x, axis, 0, last - spare, "constant", fill);
  return Reduce(op, Frame(x, axis, taps, stride, geometry.dilations[i]), {axis + 1}, false);
}

Results MaxPool(const Call& in) {
  if (in.results() > 1) Refuse("its output Indices is not supported");
  Tensor lowest(TensorType{in[0].dtype(), {}});
  StoreScalar(Lowest(PartOf(lowest.dtype())), lowest.dtype(), lowest.mutable_bytes().data(), 0);
  const Sym fill = in.sketch().Constant(lowest);
  Sym x = in[0];
  for (int i = 0; i < PooledRank(in); ++i) x = Pooled(in, x, i, "max", fill, fill);
  return x;
}

Results AveragePool(const Call& in) {
  const Sym zero = in[0].Like(0);
  const Sym pad_counts = zero.Like(in.Flag("count_include_pad") ? 1 : 0);
  Sym x = in[0];
  for (int i = 0; i < PooledRank(in); ++i) {
    Shape line(x.rank(), 1);
    line[2 + i] = x.size(2 + i);
    x = Pooled(in, x, i, "sum", zero, zero) /
        Pooled(in, BroadcastTo(zero.Like(1), line), i, "sum", pad_counts, zero);
  }
  return x;
}

// Each slice of the data finds its updates among those sorted by their targets.
Results ScatterNd(const Call& in) {
  const Shape& shape = in[0].shape();
  const int64_t depth = in[1].size(-1);
  if (depth < 1 || depth > in[0].rank())
    Refuse("its indices ", ToString(in[1].shape()), " do not suit ", ToString(shape));
  const int64_t slices = Elements({shape.begin(), shape.begin() + depth});
  const int64_t count = in[1].elements() / depth;
  if (count == 0 || in[0].elements() == 0) return in[0];
  const Sym indices = Reshape(Cast(in[1], DType::kInt64), {count, depth});
  Sym targets = indices.Like(0);
  for (int axis = 0; axis < depth; ++axis) {
    const Sym size = indices.Like(static_cast<double>(shape[axis]));
    const Sym index = Pick(indices, 1, axis);
    const Sym is_inside = Op("bitwise_and", {Op("less", {index, size}),
                                             Op("greater_equal", {index + size, size.Like(0)})});
    targets =
        targets * size +
        Op("remainder",
           {Op("require", {index, is_inside}, {{"message", "an index is out of range"}}), size});
  }
  const Sym data = Reshape(in[0], {slices, -1});
  const Sym updates = Reshape(in[2], {count, data.size(1)});
  const std::string reduction = in.Text("reduction", "none");
  if (reduction == "add")
    return Reshape(data + Transpose(Op("scatter_add", {targets, Transpose(updates, {1, 0})},
                                       {{"size", slices}}),
                                    {1, 0}),
                   shape);
  if (reduction != "none") Refuse("the reduction '", reduction, "' is not supported");
  const Sym order = Op("argsort", {targets});
  const Sym sorted = Op("gather", {targets, order});
  const Sym own = Op("cumsum", {BroadcastTo(targets.Like(1), {slices})}, {{"exclusive", true}});
  const Sym last = Op("searchsorted", {sorted, own}, {{"side", "right"}}) - own.Like(1);
  const Sym is_hit = Op("equal", {Op("gather", {sorted, last}), own});
  return Reshape(Op("where", {Unsqueeze(is_hit, {1}),
                              Op("gather", {updates, Op("gather", {order, last})}), data}),
                 shape);
}

Results TopK(const Call& in) {
  Attrs attrs = {{"k", in.Has(1) ? in[1].AsInt() : in.Int("k")},
                 {"axis", in.Int("axis", -1)},
                 {"largest", in.Flag("largest", true)}};
  const Sym values = Op("top_k", {in[0]}, attrs);
  attrs.emplace("result", "indices");
  return Syms{values, Op("top_k", {in[0]}, attrs)};
}

}  // namespace

ForeignOps OnnxLayers() {
  using In = const Call&;
  const std::string pool = "auto_pad ceil_mode dilations kernel_shape pads strides";
  return {
      {"AveragePool", AveragePool, pool + " count_include_pad"},
      {"BatchNormalization", BatchNormalization, "epsilon momentum training_mode",
       "Not in training mode."},
      {"Einsum",
       [](In in) {
         return Op("einsum", in.All(), {{"subscripts", in.Text("equation", "")}});
       },
       "equation"},
      {"GlobalAveragePool", [](In in) { return Reduce("mean", in[0], AxesFrom(2, in[0]), true); }},
      {"GlobalMaxPool", [](In in) { return Reduce("max", in[0], AxesFrom(2, in[0]), true); }},
      {"InstanceNormalization",
       [](In in) {
         return Standardized(in, AxesFrom(2, in[0]))[0] * ForChannels(in[1], in[0]) +
                ForChannels(in[2], in[0]);
       },
       "epsilon"},
      {"LayerNormalization", LayerNormalization, "axis epsilon stash_type"},
      {"MaxPool", MaxPool, pool + " storage_order", "Without the output Indices."},
      {"ScatterND", ScatterNd, "reduction", "With the reduction none or add."},
      {"TopK", TopK, "axis k largest sorted"},
  };
}

}  // namespace wavekiln::foreign

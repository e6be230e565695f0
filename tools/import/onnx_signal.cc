#include "wavekiln/tools/import/onnx_signal.h"

#include <cmath>
#include <numbers>

#include "wavekiln/tools/import/onnx_geometry.h"
#include "wavekiln/tools/import/pairs.h"

namespace wavekiln::foreign {
namespace {

std::vector<double> Table(const Shape& shape) {
  if (std::ranges::min(shape) < 0 || Elements(shape) > 1 << 22)
    Refuse("a table of shape ", ToString(shape), " must have 0 to 2^22 elements");
  return std::vector<double>(Elements(shape));
}

Sym AsOutput(const Call& in, const std::vector<double>& table, const Shape& shape) {
  Tensor floats = Must(Tensor::From(table, shape));
  return Cast(in.sketch().Constant(floats), in.Type("output_datatype", "float32"));
}

int SpatialRank(Sym x, Sym weights, int64_t groups) {
  if (x.rank() < 3 || weights.rank() != x.rank() || groups < 1 || x.size(1) % groups != 0 ||
      weights.size(0) % groups != 0)
    Refuse("the input ", ToString(x.shape()), " and the weights ", ToString(weights.shape()),
           " do not make a convolution of ", groups, " groups");
  return x.rank() - 2;
}

Sym WithBias(const Call& in, Sym y) {
  Shape column(y.rank() - 1, 1);
  column[0] = -1;
  return in.Has(2) ? y + Reshape(in[2], column) : y;
}

// The two axes from `axis` on become these.
Sym Regrouped(Sym x, int axis, const Shape& sizes) {
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis, shape.begin() + axis + 2), sizes.begin(),
               sizes.end());
  return Reshape(x, shape);
}

// Adds up (frames, length) into one axis. Cut into hops, each row of pieces is a shifted sum.
Sym OverlapAdd(Sym x, int axis, int64_t hop) {
  const int64_t frames = x.size(axis);
  const int64_t length = x.size(axis + 1);
  const int64_t pieces = CeilDiv(length, hop);
  const int64_t slots = frames + pieces - 1;
  x = Regrouped(Pad(x, axis + 1, 0, pieces * hop - length), axis, {frames, pieces, hop});
  // Reading rows that are one shorter than they were moves each by one more than the last.
  x = Regrouped(Pad(MoveAxis(x, axis + 1, axis), axis + 1, 0, pieces), axis, {-1, 1});
  x = Regrouped(Slice(x, axis, 0, Elements({pieces, slots})), axis, {pieces, slots});
  return Slice(Regrouped(Reduce("sum", x, {axis}, false), axis, {-1}), axis, 0,
               Elements({frames - 1, hop}) + length);
}

}  // namespace

Results Dft(const Call& in) {
  const int axis = in[0].Axis(in.opset() < 20 ? in.Int("axis", 1) : in.Has(2) ? in[2].AsInt() : -2);
  if (axis == in[0].rank() - 1) Refuse("the last axis holds the parts, and cannot be transformed");
  Attrs attrs = {{"axes", axis}};
  if (in.Has(1)) attrs.emplace("fft_length", in[1].AsInt());
  const std::string op =
      absl::StrCat(in.Flag("inverse") ? "i" : "", in.Flag("onesided") ? "r" : "", "fft");
  return ToParts(Op(op, {FromParts(in[0])}, attrs));
}

Results Stft(const Call& in) {
  const Sym signal = in[0].rank() == 2 ? in[0] : FromParts(in[0]);
  const int64_t length = in.Has(3) ? in[3].AsInt() : in.Has(2) ? in[2].size(0) : signal.size(1);
  if (in.Has(2) && in[2].shape() != Shape{length})
    Refuse("the window is ", ToString(in[2].shape()), ", but frame_length is ", length);
  const Sym frames = Frame(signal, 1, length, in[1].AsInt());
  return ToParts(
      Op(in.Flag("onesided", true) ? "rfft" : "fft", {in.Has(2) ? frames * in[2] : frames}));
}

Translator CosineWindow(double a0, double a1, double a2) {
  return [=](const Call& in) {
    const int64_t size = in[0].AsInt();
    std::vector<double> window = Table({size});
    for (int64_t n = 0; n < size; ++n) {
      const double t = 2 * std::numbers::pi * static_cast<double>(n) /
                       static_cast<double>(in.Flag("periodic", true) ? size : size - 1);
      window[n] = a0 - a1 * std::cos(t) + a2 * std::cos(2 * t);
    }
    return AsOutput(in, window, {size});
  };
}

// Its corners are whole bins, and the last one stops short of the upper edge.
Results MelWeightMatrix(const Call& in) {
  const int64_t bands = in[0].AsInt();
  const int64_t length = Bounded(in[1].AsInt());
  const Shape shape = {length / 2 + 1, bands};
  std::vector<double> weights = Table(shape);
  const double rate = in[2].AsNumber();
  const double low = 2595 * std::log10(1 + in[3].AsNumber() / 700);
  const double high = 2595 * std::log10(1 + in[4].AsNumber() / 700);
  if (!(rate > 0 && low >= 0 && low <= high && std::isfinite(high)))
    Refuse("its rate must be positive, and its edges in order from 0 Hz up");
  const auto corner = [&](int64_t i) {
    const double mel = low + static_cast<double>(i) * (high - low) / static_cast<double>(bands + 2);
    return std::floor(static_cast<double>(length + 1) * 700 * (std::pow(10, mel / 2595) - 1) /
                      rate);
  };
  for (int64_t band = 0; band < bands && !weights.empty(); ++band) {
    const double left = corner(band);
    const double peak = corner(band + 1);
    const double right = corner(band + 2);
    for (int64_t bin = 0; bin < shape[0]; ++bin) {
      const auto k = static_cast<double>(bin);
      weights[bin * bands + band] = k == peak                 ? 1
                                    : k <= left || k >= right ? 0
                                    : k < peak                ? (k - left) / (peak - left)
                                                              : (right - k) / (right - peak);
    }
  }
  return AsOutput(in, weights, shape);
}

// A product of the weights with a view that has a column for each position.
Results Conv(const Call& in) {
  const Sym weights = in[1];
  const int64_t groups = in.Int("group", 1);
  const int rank = SpatialRank(in[0], weights, groups);
  const Geometry geometry(in, rank);
  Sym x = in[0];
  Shape shape = {x.size(0), weights.size(0)};
  for (int i = 0; i < rank; ++i) {
    const int axis = 2 + 2 * i;
    const int64_t taps = weights.size(2 + i);
    const auto [before, after] = geometry.PadsFor(i, x.size(axis), taps);
    x = Frame(Pad(x, axis, before, after), axis, taps, geometry.strides[i], geometry.dilations[i]);
    shape.push_back(x.size(axis));
    x = MoveAxis(x, axis + 1, 2 + i);
  }
  const Sym columns =
      Reshape(x, {x.size(0), groups, -1, Elements({shape.begin() + 2, shape.end()})});
  const Sym rows = Reshape(weights, groups == 1 ? Shape{weights.size(0), -1}
                                                : Shape{groups, weights.size(0) / groups, -1});
  return WithBias(in, Reshape(Op("matmul", {rows, columns}), shape));
}

// Each position makes a frame, and the frames are added up.
Results ConvTranspose(const Call& in) {
  const Sym x = in[0];
  Sym weights = in[1];
  const int64_t groups = in.Int("group", 1);
  const int rank = SpatialRank(x, weights, groups);
  const Geometry geometry(in, rank);
  const Ints extra = in.List("output_padding", Ints(rank));
  const Ints wanted = in.List("output_shape");
  if (std::ssize(extra) != rank || (!wanted.empty() && std::ssize(wanted) != rank))
    Refuse("its output_padding or output_shape is not for ", rank, " axes");
  for (int i = 0; i < rank; ++i) {
    const Sym spaced = Regrouped(
        Pad(Unsqueeze(weights, {3 + i}), 3 + i, 0, geometry.dilations[i] - 1), 2 + i, {-1});
    weights = Slice(spaced, 2 + i, 0, geometry.Span(i, weights.size(2 + i)));
  }
  const int64_t channels = x.size(1) / groups;
  const Sym rows = MoveAxis(Reshape(weights, {groups, channels, -1}), 1, 2);
  Shape shape = {x.size(0), Elements({groups, weights.size(1)})};
  for (const Sym part : {weights, x})
    shape.insert(shape.end(), part.shape().begin() + 2, part.shape().end());
  Sym y = Reshape(Op("matmul", {rows, Reshape(x, {x.size(0), groups, channels, -1})}), shape);
  for (int i = 0; i < rank; ++i) {
    y = OverlapAdd(MoveAxis(y, 2 + rank, 2 + i), 2 + i, geometry.strides[i]);
    const int64_t full = y.size(2 + i) + Bounded(extra[i]);
    const int64_t size =
        wanted.empty() ? Elements({x.size(2 + i), geometry.strides[i]}) : Bounded(wanted[i]);
    const auto [before, after] = wanted.empty() && !geometry.IsSame() ? geometry.Pads(i)
                                 : full < size ? std::pair(int64_t{0}, full - size)
                                               : geometry.Shared(full - size);
    y = Pad(y, 2 + i, -before, extra[i] - after);
  }
  return WithBias(in, y);
}

}  // namespace wavekiln::foreign

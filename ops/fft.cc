#include "wavekiln/ops/fft.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavekiln/graph/evaluator.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// The order of axes that puts the transformed ones last.
absl::StatusOr<std::vector<int>> AxisOrder(const OpCall& call, int rank) {
  if (call.input().rank() < rank) {
    return Invalid("the input needs at least ", rank, rank == 1 ? " axis" : " axes", ", but is ",
                   ToString(call.input().type()));
  }
  std::vector<int> order(call.input().rank());
  std::iota(order.begin(), order.end(), 0);
  if (!call.Has("axes")) return order;
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  if (std::ssize(axes) != rank) {
    return Invalid("axes must list ", rank, ", not ", call.Get("axes").ToString());
  }
  for (const int axis : axes) {
    std::erase(order, axis);
    order.push_back(axis);
  }
  return order;
}

absl::StatusOr<Shape> Lengths(const OpCall& call, const prim::Fft& fft, const Shape& shape) {
  Shape lengths(shape.end() - fft.rank, shape.end());
  WK_ASSIGN_OR_RETURN(const std::optional<Shape> given, GivenLengths(call));
  if (given) {
    lengths = *given;
  } else if (fft.real && fft.inverse) {
    lengths.back() = 2 * std::max<int64_t>(lengths.back() - 1, 0);
  }
  if (std::ssize(lengths) != fft.rank) {
    return Invalid("fft_length must list ", fft.rank, ", not ", ToString(lengths));
  }
  if (*std::min_element(lengths.begin(), lengths.end()) < (Elements(shape) == 0 ? 0 : 1)) {
    return Invalid("fft_length must be positive, but is ", ToString(lengths),
                   given ? "" : " by default for one bin; set it");
  }
  return lengths;
}

double Scale(const std::string& norm, bool inverse, int64_t points) {
  const double reciprocal = 1.0 / static_cast<double>(points);
  if (norm == "ortho") return std::sqrt(reciprocal);
  return inverse == (norm == "backward") ? reciprocal : 1;
}

absl::StatusOr<Value> ExpandFft(const OpCall& call, prim::Fft fft) {
  const DType given = call.input().dtype();
  const bool from_real = fft.real && !fft.inverse;
  if (from_real && IsComplex(given)) {
    return Invalid("the input must be real, but is ", Name(given), "; use fft for complex data");
  }
  WK_ASSIGN_OR_RETURN(const std::vector<int> order, AxisOrder(call, fft.rank));
  const DType part = IsFloating(given) ? PartOf(given) : DType::kFloat64;
  Value x = Permuted(CastTo(call.input(), from_real ? part : *ComplexOf(part)), order);

  Shape wanted = x.shape();
  WK_ASSIGN_OR_RETURN(const Shape lengths, Lengths(call, fft, wanted));
  std::copy(lengths.begin(), lengths.end(), wanted.end() - fft.rank);
  WK_RETURN_IF_ERROR(Within("fft_length", CheckShape(wanted)));
  const int64_t length = lengths.back();
  const int64_t bins = fft.real && length > 0 ? length / 2 + 1 : length;
  if (fft.inverse) wanted.back() = bins;
  // Every crop comes before any padding, so that no step is larger than the last.
  for (int axis = 0; axis < x.rank(); ++axis)
    x = Resized(x, axis, std::min(x.size(axis), wanted[axis]));
  for (int axis = 0; axis < x.rank(); ++axis) x = Resized(x, axis, wanted[axis]);

  fft.scale = Scale(call.Text("norm"), fft.inverse, Elements(lengths));
  std::vector<int> back(order.size());
  for (int i = 0; i < x.rank(); ++i) back[order[i]] = i;
  return Permuted(Transform(x, fft, fft.inverse ? length : bins), back);
}

Operand BuildFft(absl::string_view op, const Arg& x, const FftOptions& options) {
  Attrs attrs = {{"norm", options.norm}};
  SetIfGiven(attrs, "fft_length", options.fft_length);
  SetIfGiven(attrs, "axes", options.axes);
  return Build(op, AndIfGiven({x}, options.lengths), std::move(attrs));
}

}  // namespace

absl::StatusOr<std::optional<Shape>> GivenLengths(const OpCall& call) {
  if (call.input_count() == 1)
    return call.Has("fft_length") ? std::optional(call.Integers("fft_length")) : std::nullopt;
  if (call.Has("fft_length")) return Invalid("it takes fft_length or the input lengths, not both");
  const Value given = call.input(1);
  if (IsFloating(given.dtype()) || IsComplex(given.dtype()) || given.rank() > 1 ||
      given.elements() > 3)
    return Invalid("lengths must be up to 3 integers, but is ", ToString(given.type()));
  const std::optional<Tensor> known =
      EvaluateConstant(call.builder().program(), CastTo(given, DType::kInt64).id());
  if (!known) return Invalid("lengths must be constant, since it shapes the result");
  return Shape(known->values<int64_t>().begin(), known->values<int64_t>().end());
}

std::vector<OpDef> FftOps() {
  struct Kind {
    const char* name;
    const char* doc;
    bool inverse;
    bool real;
  };
  const std::vector<Kind> kinds = {
      {"fft", "Fourier transform", false, false},
      {"ifft", "Inverse Fourier transform", true, false},
      {"rfft", "Real signal to its n / 2 + 1 bins", false, true},
      {"irfft", "Bins back to a real signal", true, true},
      {"batch_fft", "TensorFlow's older name for fft", false, false},
      {"batch_ifft", "TensorFlow's older name for ifft", true, false},
  };
  const std::vector<AttrDef> attrs = {
      {"fft_length", AttrKind::kIntegers,
       "The signal's length on each axis; the input is cropped or padded with zeros. Default: the "
       "input's sizes, but 2 * (bins - 1) on the last axis of an inverse real transform. As in "
       "TensorFlow, it may instead be the input lengths, if that is constant."},
      {"axes", AttrKind::kIntegers,
       "The axes to transform; a real transform halves the last listed. Default: the last ones."},
      {"norm",
       AttrKind::kChoice,
       "Which direction is divided by the length.",
       "backward",
       {"backward", "ortho", "forward"}},
  };
  std::vector<OpDef> ops;
  for (const Kind& kind : kinds) {
    for (const int rank : {1, 2, 3}) {
      const prim::Fft fft{rank, kind.inverse, kind.real};
      ops.push_back({rank == 1 ? kind.name : absl::StrCat(kind.name, rank, "d"),
                     absl::StrCat(kind.doc, ", over ", rank, rank == 1 ? " axis." : " axes."),
                     {"x", "lengths"},
                     attrs,
                     [fft](const OpCall& call) { return ExpandFft(call, fft); }});
      ops.back().optional_inputs = 1;
      ops.back().settings = {"lengths"};
    }
  }
  return ops;
}

Operand Fft(const Arg& x, const FftOptions& options) { return BuildFft("fft", x, options); }
Operand Fft2d(const Arg& x, const FftOptions& options) { return BuildFft("fft2d", x, options); }
Operand Fft3d(const Arg& x, const FftOptions& options) { return BuildFft("fft3d", x, options); }
Operand Ifft(const Arg& x, const FftOptions& options) { return BuildFft("ifft", x, options); }
Operand Ifft2d(const Arg& x, const FftOptions& options) { return BuildFft("ifft2d", x, options); }
Operand Ifft3d(const Arg& x, const FftOptions& options) { return BuildFft("ifft3d", x, options); }
Operand Rfft(const Arg& x, const FftOptions& options) { return BuildFft("rfft", x, options); }
Operand Rfft2d(const Arg& x, const FftOptions& options) { return BuildFft("rfft2d", x, options); }
Operand Rfft3d(const Arg& x, const FftOptions& options) { return BuildFft("rfft3d", x, options); }
Operand Irfft(const Arg& x, const FftOptions& options) { return BuildFft("irfft", x, options); }
Operand Irfft2d(const Arg& x, const FftOptions& options) { return BuildFft("irfft2d", x, options); }
Operand Irfft3d(const Arg& x, const FftOptions& options) { return BuildFft("irfft3d", x, options); }

Operand BatchFft(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_fft", x, options);
}
Operand BatchFft2d(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_fft2d", x, options);
}
Operand BatchFft3d(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_fft3d", x, options);
}
Operand BatchIfft(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_ifft", x, options);
}
Operand BatchIfft2d(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_ifft2d", x, options);
}
Operand BatchIfft3d(const Arg& x, const FftOptions& options) {
  return BuildFft("batch_ifft3d", x, options);
}

}  // namespace wavekiln

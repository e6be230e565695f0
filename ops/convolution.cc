#include "wavekiln/ops/convolution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostDirectTaps = 32;
// In a live run, these cost little either way, and sums need not wait for a block to fill.
constexpr int64_t kMostDirectTapsLive = 128;
// The longest complex64 row that most devices hold in shared memory.
constexpr int64_t kSharedRow = 4096;

// A stretch of the full convolution.
struct Part {
  int64_t start;
  int64_t count;
};

Part PartFor(const std::string& mode, int64_t x, int64_t h) {
  if (mode == "full") return {0, x + h - 1};
  return mode == "same" ? Part{(h - 1) / 2, x} : Part{std::min(x, h) - 1, std::abs(x - h) + 1};
}

// [..., frames, size] of x from `start` on; and h, with an axis for those frames.
struct Framing {
  Value frames;
  Value kernel;
};

absl::StatusOr<Framing> FramesFor(const Value& x, const Value& h, int64_t start, int64_t count,
                                  int64_t size, int64_t hop) {
  const Value kernel = Reshaped(h, WithLast(h.shape(), {1, LengthOf(h)}));
  WK_ASSIGN_OR_RETURN(const Shape shape,
                      Within("the batches", BroadcastShapes(WithLast(x.shape(), {count, size}),
                                                            WithLast(h.shape(), {1, 1}))));
  WK_RETURN_IF_ERROR(CheckShape(shape));
  const Value samples = Excerpt(x, LastAxis(x), start, (count - 1) * hop + size);
  return Framing{Broadcast(Framed(samples, LastAxis(x), size, hop), shape), kernel};
}

absl::StatusOr<Value> Direct(const Value& x, const Value& h, Part part) {
  const int64_t taps = LengthOf(h);
  WK_ASSIGN_OR_RETURN(const Framing f,
                      FramesFor(x, h, part.start - (taps - 1), part.count, taps, 1));
  return Dot(f.frames, Flipped(f.kernel, LastAxis(f.kernel)));
}

// About how many samples of the call's signal come at a time, if it is live.
std::optional<int64_t> LiveBlock(const OpCall& call) {
  const int64_t block = call.builder().nesting().block;
  const std::optional<Timeline> line = TimelineOf(call);
  if (block == 0 || !line || !line->is_signal) return std::nullopt;
  return std::max<int64_t>(std::llround(block / line->step), 1);
}

absl::StatusOr<Value> OverlapSave(const Value& x, const Value& h, Part part,
                                  std::optional<int64_t> live) {
  const int64_t overlap = LengthOf(h) - 1;
  // A block that no row holds is the least memory that a run can take, so it wastes a little more.
  const int64_t least = std::max<int64_t>((overlap > kSharedRow ? 3 : 4) * overlap, 512);
  auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(least));
  // Two real samples make one point of a row, so their blocks can waste less.
  if (!IsComplex(x.dtype()) && 8 * overlap > size && size < kSharedRow) size *= 2;
  if (2 * overlap <= kSharedRow) size = std::min(size, kSharedRow);
  // No result waits for much more than the samples that come with it.
  const int64_t longest = live ? std::max(*live, overlap / 16) : kMaxElements;
  size = std::min(size, FastLength(std::min(part.count, longest) + overlap));
  const int64_t hop = std::min(size - overlap, longest);
  const int64_t count = CeilDiv(part.count, hop);
  WK_ASSIGN_OR_RETURN(const Framing f, FramesFor(x, h, part.start - overlap, count, size, hop));

  const int last = LastAxis(f.frames);
  const Value bins =
      Times(Spectrum(f.frames), Spectrum(Resized(f.kernel, LastAxis(f.kernel), size)));
  const Value blocks = Samples(bins, !IsComplex(x.dtype()), size, 1 / static_cast<double>(size));
  Shape shape = blocks.shape();
  shape.pop_back();
  return Sliced(Reshaped(Sliced(blocks, last, overlap, hop), WithLast(shape, {count * hop})),
                last - 1, 0, part.count);
}

absl::StatusOr<Value> Convolved(const OpCall& call, Value x, Value h, bool correlates) {
  for (const Value& operand : {x, h}) WK_RETURN_IF_ERROR(CheckHasSamples(operand));
  const Part part = PartFor(call.Text("mode"), LengthOf(x), LengthOf(h));
  const DType dtype = call.CommonType();
  x = WithPartsOf(x, dtype);
  h = WithPartsOf(h, dtype);
  if (correlates) h = Map(Flipped(h, LastAxis(h)), term::Conj);
  if (LengthOf(h) > LengthOf(x)) std::swap(x, h);

  const std::string method = call.Text("method");
  if (method == "fft" && !IsFloating(dtype))
    return Invalid("the method fft needs floating operands, not ", Name(dtype));
  const std::optional<int64_t> live = LiveBlock(call);
  const bool is_short = LengthOf(h) <= (live ? kMostDirectTapsLive : kMostDirectTaps);
  if (method == "direct" || (method == "auto" && (is_short || !IsFloating(dtype))))
    return Direct(x, h, part);
  return OverlapSave(CastTo(x, dtype), CastTo(h, dtype), part, live);
}

// Taps with as many axes as x lie along the same one, and any others along their last.
absl::StatusOr<Value> ExpandConvolve(const OpCall& call, bool correlates) {
  Value h = call.input(1);
  WK_RETURN_IF_ERROR(call.input().rank() == 0 ? CheckHasSamples(call.input()) : absl::OkStatus());
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  if (h.rank() == call.input().rank()) h = MovedAxis(h, axis, LastAxis(h));
  return AlongAxis(call, 0, [&](const Value& x) { return Convolved(call, x, h, correlates); });
}

// The order of the axes that puts those to convolve last.
absl::StatusOr<std::vector<int>> OrderOf(const OpCall& call, int rank, int& count) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  count = std::min(call.input(0).rank(), call.input(1).rank());
  if (call.Has("axes")) {
    WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
    count = static_cast<int>(axes.size());
    for (const int axis : axes) {
      std::erase(order, axis + rank - call.input().rank());
      order.push_back(axis + rank - call.input().rank());
    }
  }
  if (count < 1 || count > 3) return Invalid("it takes 1 to 3 axes, not ", count, "; set axes");
  // Along a first one where h has one tap, it only broadcasts.
  const auto size = [&](int input, int axis) {
    const int own = axis - rank + call.input(input).rank();
    return own < 0 ? 1 : call.input(input).size(own);
  };
  while (count > 1 && size(1, order[rank - count]) == 1 && size(0, order[rank - count]) > 0)
    --count;
  return order;
}

absl::StatusOr<Value> ExpandFftConvolve(const OpCall& call) {
  const int rank = std::max(call.input(0).rank(), call.input(1).rank());
  int count = 0;
  WK_ASSIGN_OR_RETURN(const std::vector<int> order, OrderOf(call, rank, count));
  const auto operand = [&](int i) {
    Shape shape = call.input(i).shape();
    shape.insert(shape.begin(), rank - shape.size(), 1);
    return Permuted(Reshaped(CastTo(call.input(i), Inexact(call.CommonType())), shape), order);
  };
  Value x = operand(0);
  Value h = operand(1);

  std::map<int, Part> parts;
  std::set<bool> x_is_longer;
  double points = 1;
  for (int axis = rank - count; axis < rank; ++axis) {
    if (x.size(axis) == 0 || h.size(axis) == 0)
      return Invalid("an operand has no samples on axis ", order[axis]);
    if (x.size(axis) != h.size(axis) && std::min(x.size(axis), h.size(axis)) > 1)
      x_is_longer.insert(x.size(axis) > h.size(axis));
    const Part part = parts[axis] = PartFor(call.Text("mode"), x.size(axis), h.size(axis));
    // What wraps around may fall anywhere but in the part.
    const int64_t size = FastLength(std::max(
        {part.start + part.count, x.size(axis) + h.size(axis) - 1 - part.start, h.size(axis)}));
    WK_ASSIGN_OR_RETURN(x, CheckedPad(x, axis, 0, size - x.size(axis), PadMode::kConstant));
    WK_ASSIGN_OR_RETURN(h, CheckedPad(h, axis, 0, size - h.size(axis), PadMode::kConstant));
    points *= static_cast<double>(size);
  }
  if (call.Text("mode") == "valid" && x_is_longer.size() == 2)
    return Invalid(
        "in the mode valid, one operand must be at least as large as the other on every axis");

  const Value bins = Spectrum(x, count);
  const Value filter = Spectrum(h, count);
  WK_ASSIGN_OR_RETURN(const Shape shape,
                      Within("the batches", BroadcastShapes(bins.shape(), filter.shape())));
  Value y = Samples(Times(Broadcast(bins, shape), filter), !IsComplex(x.dtype()), LengthOf(x),
                    1 / points, count);
  for (const auto& [axis, part] : parts) y = Sliced(y, axis, part.start, part.count);
  std::vector<int> back(rank);
  for (int i = 0; i < rank; ++i) back[order[i]] = i;
  return Permuted(y, back);
}

}  // namespace

std::vector<OpDef> ConvolutionOps() {
  using enum AttrKind;
  const AttrDef mode = {"mode",
                        kChoice,
                        "All of the result, its middle as large as x, or what needs no padding.",
                        "full",
                        {"full", "same", "valid"}};
  const AttrDef method = {"method",
                          kChoice,
                          "Sums, or overlap-save. auto takes sums for up to 32 taps, or 128 in a "
                          "live run, and for integers.",
                          "auto",
                          {"auto", "direct", "fft"}};
  const AttrDef axis = {
      "axis", kInteger,
      "That of x's samples; and of h's, if it has as many axes. Else theirs is the last.", -1};
  return {
      {"convolve",
       "Convolution along one axis, as scipy.signal.convolve. Other axes broadcast.",
       {"x", "h"},
       {mode, method, axis},
       [](const OpCall& call) { return ExpandConvolve(call, false); }},
      {"correlate",
       "Convolution with h reversed and conjugated, as scipy.signal.correlate.",
       {"x", "h"},
       {mode, method, axis},
       [](const OpCall& call) { return ExpandConvolve(call, true); }},
      {"fftconvolve",
       "Convolution over 1 to 3 axes, as scipy.signal.fftconvolve. Other axes broadcast.",
       {"x", "h"},
       {mode, {"axes", kIntegers, "Axes of x. Default: the last ones that both operands have."}},
       ExpandFftConvolve}};
}

Operand Convolve(const Arg& x, const Arg& h, const ConvolveOptions& options) {
  return Build("convolve", {x, h},
               {{"mode", options.mode}, {"method", options.method}, {"axis", options.axis}});
}
Operand Correlate(const Arg& x, const Arg& h, const ConvolveOptions& options) {
  return Build("correlate", {x, h},
               {{"mode", options.mode}, {"method", options.method}, {"axis", options.axis}});
}
Operand FftConvolve(const Arg& x, const Arg& h, const std::string& mode,
                    const std::vector<int64_t>& axes) {
  Attrs attrs = {{"mode", mode}};
  SetIfGiven(attrs, "axes", axes);
  return Build("fftconvolve", {x, h}, std::move(attrs));
}

}  // namespace wavekiln

#include "wavekiln/ops/spectral.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

// What a frame's transform is divided by.
absl::StatusOr<double> Divisor(const OpCall& call, const std::vector<double>& window) {
  if (call.Number("fs") <= 0) return Invalid("fs must be positive, not ", call.Number("fs"));
  if (call.Text("scaling") == "none") return 1;
  if (call.Text("scaling") == "spectrum") return std::accumulate(window.begin(), window.end(), 0.0);
  return std::sqrt(call.Number("fs") *
                   std::inner_product(window.begin(), window.end(), window.begin(), 0.0));
}

absl::StatusOr<int64_t> HopOf(const OpCall& call, int64_t length) {
  const int64_t overlap = call.IntegerOr("noverlap", length / 2);
  if (overlap < length && overlap >= -kMaxElements) return length - overlap;
  return Invalid("noverlap must be less than nperseg (", length, "), not ", overlap);
}

absl::StatusOr<Value> Segments(const OpCall& call, Value x, int64_t length) {
  const int axis = x.rank() - 1;
  WK_ASSIGN_OR_RETURN(const int64_t hop, HopOf(call, length));
  const std::map<std::string, std::string> modes = {
      {"zeros", "constant"}, {"even", "reflect"}, {"odd", "antireflect"}, {"constant", "edge"}};
  if (const auto mode = modes.find(call.Text("boundary")); mode != modes.end()) {
    if (mode->first == "odd") x = CastTo(x, Floating(x.dtype()));
    WK_ASSIGN_OR_RETURN(x, Extended(x, axis, length / 2, length / 2, {mode->second}));
  }
  if (call.Bool("padded")) {
    const int64_t excess = x.size(axis) - length;
    const int64_t missing = excess < 0 ? -excess : CeilDiv(excess, hop) * hop - excess;
    WK_ASSIGN_OR_RETURN(x, CheckedPad(x, axis, 0, missing, PadMode::kConstant));
  }
  return CheckedFrames(x, axis, length, hop);
}

absl::StatusOr<Value> ExpandStft(const OpCall& call) {
  if (call.input().rank() == 0)
    return Invalid("the input needs an axis of samples, but is a scalar");
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
  WK_ASSIGN_OR_RETURN(const int64_t length, SegmentLength(call));
  const int64_t nfft = call.Has("nfft") ? call.Integer("nfft") : length;
  if (nfft < length) return Invalid("nfft must be at least nperseg (", length, "), not ", nfft);
  WK_ASSIGN_OR_RETURN(
      Value segments,
      Segments(call, MovedAxis(call.input(), axis, LastAxis(call.input())), length));
  WK_ASSIGN_OR_RETURN(
      segments, Detrended(CastTo(segments, Floating(segments.dtype())), call.Text("detrend")));
  WK_ASSIGN_OR_RETURN(std::vector<double> window, WindowValues(call.Get("window"), length, true));
  WK_ASSIGN_OR_RETURN(const double divisor, Divisor(call, window));
  for (double& weight : window) weight /= divisor;

  const DType part = PartOf(Floating(segments.dtype()));
  const bool onesided = call.Bool("return_onesided") && !IsComplex(segments.dtype());
  const Value tapered = Times(CastTo(segments, onesided ? part : *ComplexOf(part)), window);
  const int last = tapered.rank() - 1;
  WK_ASSIGN_OR_RETURN(const Value rows,
                      CheckedPad(tapered, last, 0, nfft - length, PadMode::kConstant));
  Value bins = Spectrum(rows);
  if (!onesided && call.Bool("centered")) bins = Rolled(bins, last, nfft / 2);
  return MovedAxis(bins, last, axis);
}

// [..., frames, length] -> [..., samples]. Each sample gathers from the frames that cover it.
Value OverlapAdded(const Value& frames, int64_t hop) {
  const int axis = frames.rank() - 2;
  const int64_t layers = CeilDiv(LengthOf(frames), hop);
  const Value padded =
      Padded(Resized(frames, axis + 1, layers * hop), axis, layers - 1, layers - 1);
  Shape terms = WithLast(frames.shape(), {layers});
  terms[axis] = (frames.size(axis) - 1) * hop + LengthOf(frames);
  const Value covering = Viewed(padded, terms, [&](Coords at) {
    const Index sample = at[axis];
    at[axis] = sample / hop + (layers - 1) - at.back();
    at.back() = sample % hop + at.back() * hop;
    return at;
  });
  return Reduce({covering}, {axis + 1}, Fold::Sum(frames.dtype()));
}

absl::StatusOr<Value> ExpandIstft(const OpCall& call) {
  const Value given = call.input();
  if (given.rank() < 2 || LengthOf(given) == 0)
    return Invalid("the input must be [..., bins, frames], but is ", ToString(given.type()));
  const int last = LastAxis(given);
  const bool onesided = call.Bool("input_onesided");
  const int64_t even = onesided ? 2 * (given.size(last - 1) - 1) : given.size(last - 1);
  const int64_t length = call.IntegerOr("nperseg", WindowLength(call.Get("window")).value_or(even));
  const int64_t nfft = call.IntegerOr("nfft", onesided && length == even + 1 ? length : even);
  if (length < 1 || nfft < length)
    return Invalid("nperseg must be from 1 to nfft (", nfft, "), not ", length);
  WK_ASSIGN_OR_RETURN(const int64_t hop, HopOf(call, length));
  WK_RETURN_IF_ERROR(
      CheckShape(WithLast(given.shape(), {LengthOf(given) + 2 * length / hop, nfft + hop})));
  WK_ASSIGN_OR_RETURN(const std::vector<double> window,
                      WindowValues(call.Get("window"), length, true));
  WK_ASSIGN_OR_RETURN(const double divisor, Divisor(call, window));

  const DType part = PartOf(Floating(given.dtype()));
  const Value bins = Resized(MovedAxis(CastTo(given, *ComplexOf(part)), last - 1, last), last,
                             onesided ? nfft / 2 + 1 : nfft);
  const Value frames =
      Resized(Samples(bins, onesided, nfft, divisor / static_cast<double>(nfft)), last, length);
  WK_ASSIGN_OR_RETURN(const Value taper, FloatTable(call.builder(), window, {part, {length}}));
  const Value sums = OverlapAdded(Times(frames, taper), hop);
  const Value weights =
      OverlapAdded(Broadcast(Map(taper, term::Abs2), {LengthOf(given), length}), hop);
  const Value samples = Map({sums, Broadcast(weights, sums.shape())}, [](const Terms& t) {
    return term::Div(t[0], term::Select(term::Less(term::Number(1e-10, t[1]), t[1]), t[1],
                                        term::Number(1, t[1])));
  });
  const int64_t margin = call.Bool("boundary") ? length / 2 : 0;
  const int64_t count = call.IntegerOr("length", LengthOf(samples) - 2 * margin);
  WK_RETURN_IF_ERROR(CheckShape(WithLast(samples.shape(), {count + margin})));
  return Excerpt(samples, last - 1, margin, count);
}

}  // namespace

std::vector<OpDef> SpectralOps() {
  using enum AttrKind;
  return {
      {"stft",
       "The short-time Fourier transform, [..., samples] to [..., bins, frames], as "
       "scipy.signal.stft. Unlike there, a short signal never shrinks nperseg.",
       {"x"},
       {WindowAttr("window", "A periodic window.", "hann"),
        {"nperseg", kLength, "Samples in a frame.", 256},
        {"noverlap", kInteger, "Samples that two frames share. Default: half of nperseg."},
        {"nfft", kLength, "The length that frames are padded to. Default: nperseg."},
        {"return_onesided", kBool, "Whether a real signal gives only nfft / 2 + 1 bins.", true},
        {"centered", kBool, "Whether a two-sided result starts at its lowest frequency.", false},
        {"boundary",
         kChoice,
         "How both ends are extended by half a frame; even mirrors them.",
         "zeros",
         {"zeros", "even", "odd", "constant", "none"}},
        {"padded", kBool, "Whether zeros complete the last frame.", true},
        {"scaling",
         kChoice,
         "Magnitudes as amplitudes, as roots of a density, or unscaled.",
         "spectrum",
         {"spectrum", "psd", "none"}},
        {"fs", kNumber, "The sample rate, for psd scaling.", 1},
        {"detrend",
         kChoice,
         "What is taken from each frame.",
         "none",
         {"constant", "linear", "none"}},
        {"axis", kInteger, "The axis of samples, which becomes that of bins. Frames come last.",
         -1}},
       ExpandStft},
      {"istft",
       "The inverse of stft, [..., bins, frames] to [..., samples], as scipy.signal.istft.",
       {"bins"},
       {WindowAttr("window", "A periodic window.", "hann"),
        {"nperseg", kLength, "Samples in a frame. Default: the transform's length."},
        {"noverlap", kInteger, "Samples that two frames share. Default: half of nperseg."},
        {"nfft", kLength, "The transform's length. Default: from the number of bins."},
        {"input_onesided", kBool, "Whether the bins are half of a real signal's.", true},
        {"boundary", kBool, "Whether half a frame is dropped at each end.", true},
        {"scaling", kChoice, "That of the stft.", "spectrum", {"spectrum", "psd", "none"}},
        {"fs", kNumber, "The sample rate, for psd scaling.", 1},
        {"length", kSize, "The samples to give; zeros follow the last frame. Default: all."}},
       ExpandIstft},
  };
}

Operand Stft(const Arg& x, const StftOptions& options) {
  Attrs attrs = {{"window", options.window.AsAttr()},
                 {"nperseg", options.nperseg},
                 {"return_onesided", options.return_onesided},
                 {"centered", options.centered},
                 {"boundary", options.boundary},
                 {"padded", options.padded},
                 {"scaling", options.scaling},
                 {"fs", options.fs},
                 {"detrend", options.detrend},
                 {"axis", options.axis}};
  SetIfGiven(attrs, "noverlap", options.noverlap);
  SetIfGiven(attrs, "nfft", options.nfft);
  return Build("stft", {x}, std::move(attrs));
}

Operand Istft(const Arg& bins, const IstftOptions& options) {
  Attrs attrs = {{"window", options.window.AsAttr()},
                 {"input_onesided", options.input_onesided},
                 {"boundary", options.boundary},
                 {"scaling", options.scaling},
                 {"fs", options.fs}};
  SetIfGiven(attrs, "nperseg", options.nperseg);
  SetIfGiven(attrs, "noverlap", options.noverlap);
  SetIfGiven(attrs, "nfft", options.nfft);
  SetIfGiven(attrs, "length", options.length);
  return Build("istft", {bins}, std::move(attrs));
}

}  // namespace wavekiln

#include "wavekiln/ops/estimation.h"

#include <cmath>
#include <numeric>

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

// Of each part; over its mean for the powers of Gaussian noise.
Value UnbiasedMedian(const Value& products, int axis) {
  const int64_t count = products.size(axis);
  constexpr int64_t kMostTerms = 1 << 20;
  double bias = 1;
  for (int k = 2; k < std::min(count, kMostTerms); k += 2) bias += 1.0 / (k + 1) - 1.0 / k;
  // The rest of the series is within 1e-12 of this.
  if (count > kMostTerms) bias += (1 / static_cast<double>(count) - 1.0 / (kMostTerms - 1)) / 2;
  const auto median = [&](Term (*part)(const Term&)) {
    return *Applied("median", {Map(products, part)}, {{"axes", axis}}) / bias;
  };
  return IsComplex(products.dtype())
             ? Combined(term::Complex, median(term::Real), median(term::Imag))
             : median(term::Real);
}

// Welch's method, for signals of one length.
class Estimator {
 public:
  static absl::StatusOr<Estimator> Create(const OpCall& call, const Value& x, DType dtype) {
    WK_RETURN_IF_ERROR(CheckHasSamples(x));
    Estimator e(call, dtype);
    const bool has_tapers = call.Has("NW");
    WK_ASSIGN_OR_RETURN(const int64_t wanted,
                        has_tapers ? call.IntegerOr("nperseg", LengthOf(x)) : SegmentLength(call));
    const int64_t length = e.length_ = std::min(wanted, LengthOf(x));
    e.hop_ = length - call.IntegerOr("noverlap", length / 2);
    e.nfft_ = call.IntegerOr("nfft", length);
    if (e.hop_ < 1)
      return Invalid("noverlap must be less than a segment (", length, "), not ", length - e.hop_);
    if (e.nfft_ < length)
      return Invalid("nfft must be at least nperseg (", length, "), not ", e.nfft_);
    if (call.Number("fs") <= 0) return Invalid("fs must be positive, not ", call.Number("fs"));
    WK_RETURN_IF_ERROR(CheckTableSize({e.nfft_}));
    const auto usual_tapers = [&] {
      return std::llround(std::clamp(std::floor(2 * call.Number("NW")) - 1, 1.0, 0x1p40));
    };
    WK_ASSIGN_OR_RETURN(e.window_, has_tapers
                                       ? SlepianValues(length, call.Number("NW"),
                                                       call.IntegerOr("Kmax", usual_tapers()))
                                       : WindowValues(call.Get("window"), length, true));
    return e;
  }

  // [..., segments, bins]. Each taper makes one more segment.
  absl::StatusOr<Value> Spectra(const Value& x) const {
    WK_ASSIGN_OR_RETURN(Value segments,
                        CheckedFrames(WithPartsOf(x, dtype_), LastAxis(x), length_, hop_));
    WK_ASSIGN_OR_RETURN(segments, Detrended(segments, call_->Text("detrend")));
    const int axis = LastAxis(x);
    const Value window = TableOf(x.builder(), window_, {PartOf(dtype_), {std::ssize(window_)}});
    const int64_t count = segments.size(axis) * tapers();
    WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {count, nfft_})));
    segments = ViewedAlong(segments, axis, count, [&](const Index& i) { return i / tapers(); }) *
               Viewed(window, {count, length_},
                      [&](const Coords& at) { return Coords{at[0] % tapers() * length_ + at[1]}; });
    segments = Resized(segments, axis + 1, nfft_);
    return Spectrum(is_onesided() ? segments : CastTo(segments, *ComplexOf(PartOf(dtype_))));
  }

  Value Average(const Value& products) const {
    const int axis = products.rank() - 2;
    const double sum = std::accumulate(window_.begin(), window_.end(), 0.0);
    const double gain =
        call_->Has("scaling") && call_->Text("scaling") == "spectrum"
            ? sum * sum
            : call_->Number("fs") *
                  std::inner_product(window_.begin(), window_.end(), window_.begin(), 0.0) /
                  static_cast<double>(tapers());
    std::vector<double> weights(LengthOf(products), 1 / gain);
    for (int64_t k = 1; is_onesided() && 2 * k < nfft_; ++k) weights[k] *= 2;
    const bool is_median = call_->Has("average") && call_->Text("average") == "median";
    const Value mean = Times(
        is_median ? UnbiasedMedian(products, axis)
                  : Reduce({products}, {axis}, Fold::Mean(products.dtype(), products.size(axis))),
        weights);
    return call_->Bool("centered") && !is_onesided() ? Rolled(mean, axis, nfft_ / 2) : mean;
  }

 private:
  Estimator(const OpCall& call, DType dtype) : call_(&call), dtype_(dtype) {}
  int64_t tapers() const { return std::ssize(window_) / length_; }
  bool is_onesided() const { return call_->Bool("return_onesided") && !IsComplex(dtype_); }

  const OpCall* call_;
  DType dtype_;
  int64_t length_ = 0;
  int64_t hop_ = 0;
  int64_t nfft_ = 0;
  std::vector<double> window_;
};

absl::StatusOr<Value> ExpandWelch(const OpCall& call, const Value& x) {
  WK_ASSIGN_OR_RETURN(const Estimator estimator, Estimator::Create(call, x, Floating(x.dtype())));
  WK_ASSIGN_OR_RETURN(const Value spectra, estimator.Spectra(x));
  return estimator.Average(Map(spectra, term::Abs2));
}

absl::StatusOr<Value> OfPair(const OpCall& call, Value x, Value y, bool is_coherence) {
  const int64_t length = std::max(LengthOf(x), LengthOf(y));
  x = Resized(x, LastAxis(x), length);
  y = Resized(y, LastAxis(y), length);
  WK_ASSIGN_OR_RETURN(const Estimator estimator,
                      Estimator::Create(call, x, Floating(call.CommonType())));
  WK_ASSIGN_OR_RETURN(x, estimator.Spectra(x));
  WK_ASSIGN_OR_RETURN(y, estimator.Spectra(y));
  WK_ASSIGN_OR_RETURN(const Shape shape,
                      Within("the spectra", BroadcastShapes(x.shape(), y.shape())));
  x = Broadcast(x, shape);
  y = Broadcast(y, shape);
  const Value cross = estimator.Average(
      Map({x, y}, [](const Terms& t) { return term::Mul(term::Conj(t[0]), t[1]); }));
  if (!is_coherence) return cross;
  // Each ratio is taken apart, since a density's square may be too small for float32.
  return Map(
      {Map(cross, term::Abs), estimator.Average(Map(x, term::Abs2)),
       estimator.Average(Map(y, term::Abs2))},
      [](const Terms& t) { return term::Mul(term::Div(t[0], t[1]), term::Div(t[0], t[2])); });
}

absl::StatusOr<Value> ExpandPair(const OpCall& call, bool is_coherence) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis", 1));
  const Value y = MovedAxis(call.input(1), axis, LastAxis(call.input(1)));
  return AlongAxis(call, 0, [&](const Value& x) { return OfPair(call, x, y, is_coherence); });
}

Attrs AttrsOf(const WelchOptions& options) {
  Attrs attrs = {{"fs", options.fs},           {"window", options.window.AsAttr()},
                 {"nperseg", options.nperseg}, {"detrend", options.detrend},
                 {"scaling", options.scaling}, {"return_onesided", options.return_onesided},
                 {"axis", options.axis},       {"centered", options.centered},
                 {"average", options.average}};
  SetIfGiven(attrs, "noverlap", options.noverlap);
  SetIfGiven(attrs, "nfft", options.nfft);
  return attrs;
}

}  // namespace

std::vector<OpDef> EstimationOps() {
  using enum AttrKind;
  const OpDef welch = AxisOp(
      "welch",
      "The power spectrum by Welch's method, as scipy.signal.welch, without the frequencies.",
      {{"fs", kNumber, "The sample rate.", 1},
       WindowAttr("window", "A periodic window.", "hann"),
       {"nperseg", kLength, "Samples in a segment; a shorter signal is one segment.", 256},
       {"noverlap", kSize, "Samples that two segments share. Default: half."},
       {"nfft", kLength, "The length that segments are padded to. Default: nperseg."},
       {"detrend",
        kChoice,
        "What is taken from each segment.",
        "constant",
        {"constant", "linear", "none"}},
       {"return_onesided", kBool, "Whether a real signal gives only nfft / 2 + 1 bins.", true},
       {"centered", kBool, "Whether a two-sided result starts at its lowest frequency.", false},
       {"scaling",
        kChoice,
        "Power for each Hz, or for each tone.",
        "density",
        {"density", "spectrum"}},
       {"average",
        kChoice,
        "Of the segments. The median ignores bursts, but needs them all at once.",
        "mean",
        {"mean", "median"}}},
      ExpandWelch);
  std::vector<AttrDef> tapered = {{"NW", kNumber, "Half the bandwidth, in bins of a segment.", 4},
                                  {"Kmax", kLength, "How many tapers. Default: 2 NW - 1."},
                                  {"nperseg", kLength, "Samples in a segment. Default: all."}};
  for (const char* name : {"fs", "noverlap", "nfft", "detrend", "return_onesided", "centered"})
    tapered.push_back(**welch.FindAttr(name));
  return {
      AxisOp("multitaper",
             "The power density by Thomson's method: the mean of welch's with each window of dpss.",
             tapered, ExpandWelch),
      welch,
      {"csd",
       "The cross spectrum, from conj(X) Y. The shorter signal is padded with zeros.",
       {"x", "y"},
       welch.attrs,
       [](const OpCall& call) { return ExpandPair(call, false); }},
      {"coherence",
       "The magnitude-squared coherence.",
       {"x", "y"},
       welch.attrs,
       [](const OpCall& call) { return ExpandPair(call, true); }}};
}

Operand Welch(const Arg& x, const WelchOptions& options) {
  return Build("welch", {x}, AttrsOf(options));
}
Operand Csd(const Arg& x, const Arg& y, const WelchOptions& options) {
  return Build("csd", {x, y}, AttrsOf(options));
}
Operand Coherence(const Arg& x, const Arg& y, const WelchOptions& options) {
  return Build("coherence", {x, y}, AttrsOf(options));
}

Operand Multitaper(const Arg& x, const MultitaperOptions& options) {
  Attrs attrs = {{"NW", options.half_bandwidth}, {"fs", options.fs},
                 {"detrend", options.detrend},   {"return_onesided", options.return_onesided},
                 {"axis", options.axis},         {"centered", options.centered}};
  SetIfGiven(attrs, "Kmax", options.tapers);
  SetIfGiven(attrs, "nperseg", options.nperseg);
  SetIfGiven(attrs, "noverlap", options.noverlap);
  SetIfGiven(attrs, "nfft", options.nfft);
  return Build("multitaper", {x}, std::move(attrs));
}

}  // namespace wavekiln

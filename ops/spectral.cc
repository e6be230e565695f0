#include "wavekiln/ops/spectral.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// The result's scale goes into the window, where it costs nothing.
absl::StatusOr<std::vector<double>> ScaledWindow(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(std::vector<double> window,
                      WindowValues(call.Text("window"), call.Integer("nperseg"), true));
  if (call.Number("fs") <= 0) return Invalid("fs must be positive, not ", call.Number("fs"));
  double divisor = 1;
  if (call.Text("scaling") == "spectrum") {
    divisor = std::accumulate(window.begin(), window.end(), 0.0);
  } else if (call.Text("scaling") == "psd") {
    divisor = std::sqrt(call.Number("fs") *
                        std::inner_product(window.begin(), window.end(), window.begin(), 0.0));
  }
  for (double& weight : window) weight /= divisor;
  return window;
}

absl::StatusOr<Value> Segments(const OpCall& call) {
  Value x = call.input();
  if (x.rank() == 0) return Invalid("the input needs an axis of samples, but is a scalar");
  const int axis = x.rank() - 1;
  const int64_t length = call.Integer("nperseg");
  const int64_t hop = length - (call.Has("noverlap") ? call.Integer("noverlap") : length / 2);
  if (hop < 1) {
    return Invalid("noverlap must be less than nperseg (", length, "), not ", length - hop);
  }
  const std::map<std::string, PadMode> modes = {
      {"zeros", PadMode::kConstant}, {"even", PadMode::kReflect}, {"constant", PadMode::kEdge}};
  if (const auto mode = modes.find(call.Text("boundary")); mode != modes.end()) {
    WK_ASSIGN_OR_RETURN(x, CheckedPad(x, axis, length / 2, length / 2, mode->second));
  }
  if (call.Bool("padded")) {
    const int64_t excess = x.size(axis) - length;
    const int64_t missing = excess < 0 ? -excess : CeilDiv(excess, hop) * hop - excess;
    WK_ASSIGN_OR_RETURN(x, CheckedPad(x, axis, 0, missing, PadMode::kConstant));
  }
  return CheckedFrames(x, axis, length, hop);
}

absl::StatusOr<Value> ExpandStft(const OpCall& call) {
  const int64_t length = call.Integer("nperseg");
  const int64_t nfft = call.Has("nfft") ? call.Integer("nfft") : length;
  if (nfft < length) return Invalid("nfft must be at least nperseg (", length, "), not ", nfft);
  WK_ASSIGN_OR_RETURN(const Value segments, Segments(call));
  WK_ASSIGN_OR_RETURN(const std::vector<double> weights, ScaledWindow(call));
  const DType part = PartOf(Floating(segments.dtype()));
  WK_ASSIGN_OR_RETURN(const Value window, FloatTable(call.builder(), weights, {part, {length}}));

  const bool onesided = call.Bool("return_onesided") && !IsComplex(segments.dtype());
  const Value tapered = Map({segments, Broadcast(window, segments.shape())}, [&](const Terms& x) {
    return term::Mul(term::Cast(x[0], onesided ? part : *ComplexOf(part)), x[1]);
  });
  const int last = tapered.rank() - 1;
  WK_ASSIGN_OR_RETURN(const Value rows,
                      CheckedPad(tapered, last, 0, nfft - length, PadMode::kConstant));
  Value bins = Transform(rows, {.real = onesided}, onesided ? nfft / 2 + 1 : nfft);
  if (!onesided && call.Bool("centered")) bins = Rolled(bins, last, nfft / 2);
  return MovedAxis(bins, last, last - 1);
}

// Slaney's scale is linear up to 1 kHz, which is mel 15; from there 27 mels span a factor of 6.4.
double HertzToMel(double hertz, bool htk) {
  if (htk) return 2595 * std::log10(1 + hertz / 700);
  return hertz < 1000 ? hertz * 3 / 200 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

double MelToHertz(double mel, bool htk) {
  if (htk) return 700 * (std::pow(10, mel / 2595) - 1);
  return mel < 15 ? mel * 200 / 3 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

absl::StatusOr<Value> ExpandMelFilters(const OpCall& call) {
  const double rate = call.Number("rate");
  const double fmin = call.Number("fmin");
  const double fmax = call.Has("fmax") ? call.Number("fmax") : rate / 2;
  if (rate <= 0) return Invalid("rate must be positive, not ", rate);
  if (fmin < 0 || fmin >= fmax || fmax > rate / 2) {
    return Invalid("expected 0 <= fmin < fmax <= rate / 2, but fmin is ", fmin, ", fmax is ", fmax,
                   " and rate is ", rate);
  }
  const int64_t mels = call.Integer("mels");
  const int64_t bins = call.Integer("fft_length") / 2 + 1;
  WK_RETURN_IF_ERROR(CheckTableSize({mels, bins}));

  const bool htk = call.Text("scale") == "htk";
  const auto edge = [&](int64_t i) {
    const double along = static_cast<double>(i) / static_cast<double>(mels + 1);
    return MelToHertz(std::lerp(HertzToMel(fmin, htk), HertzToMel(fmax, htk), along), htk);
  };
  const double spacing = rate / call.Number("fft_length");
  std::vector<double> weights;
  for (int64_t m = 0; m < mels; ++m) {
    const double left = edge(m);
    const double peak = edge(m + 1);
    const double right = edge(m + 2);
    const double height = call.Text("norm") == "slaney" ? 2 / (right - left) : 1;
    for (int64_t k = 0; k < bins; ++k) {
      const double hertz = static_cast<double>(k) * spacing;
      const double slope =
          std::min((hertz - left) / (peak - left), (right - hertz) / (right - peak));
      weights.push_back(height * std::max(0.0, slope));
    }
  }
  return FloatTable(call.builder(), weights, {call.Type("dtype"), {mels, bins}});
}

}  // namespace

std::vector<OpDef> SpectralOps() {
  using enum AttrKind;
  return {
      {"stft",
       "The short-time Fourier transform, [..., samples] to [..., bins, frames], as "
       "scipy.signal.stft. Unlike there, a short signal never shrinks nperseg.",
       {"x"},
       {{"window", kChoice, "A periodic window.", "hann", WindowKinds()},
        {"nperseg", kLength, "Samples in a frame.", 256},
        {"noverlap", kInteger, "Samples that two frames share. Default: half of nperseg."},
        {"nfft", kLength, "The length that frames are padded to. Default: nperseg."},
        {"return_onesided", kBool, "Whether a real signal gives only nfft / 2 + 1 bins.", true},
        {"centered", kBool, "Whether a two-sided result starts at its lowest frequency.", false},
        {"boundary",
         kChoice,
         "How both ends are extended by half a frame; even mirrors them.",
         "zeros",
         {"zeros", "even", "constant", "none"}},
        {"padded", kBool, "Whether zeros complete the last frame.", true},
        {"scaling",
         kChoice,
         "Magnitudes as amplitudes, as roots of a density, or unscaled.",
         "spectrum",
         {"spectrum", "psd", "none"}},
        {"fs", kNumber, "The sample rate, for psd scaling.", 1}},
       ExpandStft},
      {"mel_filters",
       "Triangular mel filters, [mels, fft_length / 2 + 1]. The defaults are Whisper's.",
       {},
       {Required({"rate", kNumber, "The sample rate in Hz."}),
        Required({"fft_length", kLength, "The length of the transform."}),
        {"mels", kLength, "The number of filters.", 80},
        {"fmin", kNumber, "The lowest edge in Hz.", 0},
        {"fmax", kNumber, "The highest edge in Hz. Default: half the rate."},
        {"scale", kChoice, "The mel scale.", "slaney", {"slaney", "htk"}},
        {"norm", kChoice, "Equal areas, or peaks of 1.", "slaney", {"slaney", "none"}},
        {"dtype", kDType, "A floating type.", DType::kFloat32}},
       ExpandMelFilters},
  };
}

Operand Stft(const Arg& x, const StftOptions& options) {
  Attrs attrs = {{"window", options.window},
                 {"nperseg", options.nperseg},
                 {"return_onesided", options.return_onesided},
                 {"centered", options.centered},
                 {"boundary", options.boundary},
                 {"padded", options.padded},
                 {"scaling", options.scaling},
                 {"fs", options.fs}};
  SetIfGiven(attrs, "noverlap", options.noverlap);
  SetIfGiven(attrs, "nfft", options.nfft);
  return Build("stft", {x}, std::move(attrs));
}

Operand MelFilters(Graph& graph, const MelOptions& options, SourceLocation location) {
  Attrs attrs = {{"rate", options.rate},   {"fft_length", options.fft_length},
                 {"mels", options.mels},   {"fmin", options.fmin},
                 {"scale", options.scale}, {"norm", options.norm},
                 {"dtype", options.dtype}};
  SetIfGiven(attrs, "fmax", options.fmax);
  return graph.Apply(StandardOp("mel_filters"), {}, std::move(attrs), std::move(location));
}

}  // namespace wavekiln

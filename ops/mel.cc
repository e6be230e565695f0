#include "wavekiln/ops/mel.h"

#include <algorithm>
#include <cmath>

#include "wavekiln/graph/compose.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/family.h"
#include "wavekiln/ops/layout.h"
#include "wavekiln/ops/matmul.h"
#include "wavekiln/ops/spectral.h"
#include "wavekiln/ops/transforms.h"

namespace wavekiln {
namespace {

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

absl::StatusOr<Operand> ExpandMfcc(const CustomCall& call) {
  const auto integer = [&](const char* name) { return *call.attrs.at(name).AsInteger(); };
  const DType dtype = Floating(call.types[0].dtype);
  if (IsComplex(dtype))
    return Invalid("the input must be real, but is ", Name(call.types[0].dtype));
  if (integer("n_mfcc") > integer("n_mels"))
    return Invalid("n_mfcc is ", integer("n_mfcc"), ", which is more than n_mels (",
                   integer("n_mels"), ")");
  MelOptions mel = {.rate = *call.attrs.at("rate").AsNumber(),
                    .fft_length = integer("n_fft"),
                    .mels = integer("n_mels"),
                    .fmin = *call.attrs.at("fmin").AsNumber(),
                    .dtype = dtype};
  if (call.attrs.contains("fmax")) mel.fmax = call.attrs.at("fmax").AsNumber();

  const Operand bins = Stft(call.inputs[0], {.nperseg = mel.fft_length,
                                             .noverlap = mel.fft_length - integer("hop_length"),
                                             .padded = false,
                                             .scaling = "none"});
  const Operand level = Log10(Maximum(Matmul(MelFilters(call.graph, mel), Abs2(bins)), 1e-10)) * 10;
  return Slice(Dct(level, {.axis = -2, .norm = "ortho"}), {.axis = -2, .stop = integer("n_mfcc")});
}

}  // namespace

std::vector<OpDef> MelOps() {
  using enum AttrKind;
  return {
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
      CustomOp("mfcc",
               "Mel-frequency cepstral coefficients, [..., samples] to [..., n_mfcc, frames]: the "
               "orthonormal DCT of the power in dB, from -100 up, of mel_filters' bands in centred "
               "Hann frames.",
               {"x"},
               {{"rate", kNumber, "The sample rate in Hz.", 16000},
                {"n_mfcc", kLength, "Coefficients to keep.", 13},
                {"n_fft", kLength, "Samples in a frame.", 400},
                {"hop_length", kLength, "Samples from one frame to the next.", 160},
                {"n_mels", kLength, "The number of bands.", 40},
                {"fmin", kNumber, "The lowest edge in Hz.", 0},
                {"fmax", kNumber, "The highest edge in Hz. Default: half the rate."}},
               ExpandMfcc),
  };
}

Operand MelFilters(Graph& graph, const MelOptions& options, SourceLocation location) {
  Attrs attrs = {{"rate", options.rate},   {"fft_length", options.fft_length},
                 {"mels", options.mels},   {"fmin", options.fmin},
                 {"scale", options.scale}, {"norm", options.norm},
                 {"dtype", options.dtype}};
  SetIfGiven(attrs, "fmax", options.fmax);
  return graph.Apply(StandardOp("mel_filters"), {}, std::move(attrs), std::move(location));
}

Operand Mfcc(const Arg& x, const MfccOptions& options) {
  Attrs attrs = {{"rate", options.rate},     {"n_mfcc", options.n_mfcc},
                 {"n_fft", options.n_fft},   {"hop_length", options.hop_length},
                 {"n_mels", options.n_mels}, {"fmin", options.fmin}};
  SetIfGiven(attrs, "fmax", options.fmax);
  return Build("mfcc", {x}, std::move(attrs));
}

}  // namespace wavekiln

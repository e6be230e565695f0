#include "wavekiln/ops/mel.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavekiln/graph/compose.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/array_parts.h"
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

absl::StatusOr<Value> ExpandPowerToDb(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckReal(call.input()));
  const double least = call.Number("amin");
  const double range = call.Has("top_db") ? call.Number("top_db") : INFINITY;
  if (least <= 0 || range < 0) return Invalid("amin must be positive, and top_db not negative");
  WK_ASSIGN_OR_RETURN(
      const Value bels,
      Applied("log10", {Most(CastTo(call.input(), Floating(call.input().dtype())), least)}));
  const Value level = bels * 10 - 10 * std::log10(std::max(least, call.Number("ref")));
  if (!call.Has("top_db") || level.elements() == 0) return level;
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  WK_ASSIGN_OR_RETURN(const Value top,
                      Applied("max", {level}, {{"axes", axes}, {"keepdims", true}}));
  return Most(level, top - range);
}

// Unlike those of mel_filters, its triangles are straight on the mel scale. [bins, mels]
absl::StatusOr<Value> KaldiBanks(const OpCall& call, int64_t length, DType dtype) {
  const double rate = call.Number("rate");
  const double low = call.Number("low_freq");
  const double high = call.Number("high_freq") + (call.Number("high_freq") > 0 ? 0 : rate / 2);
  if (low < 0 || low >= high || high > rate / 2)
    return Invalid("the bands must rise from 0 to rate / 2 at most, not from ", low, " to ", high);
  const int64_t mels = call.Integer("num_mel_bins");
  WK_RETURN_IF_ERROR(CheckTableSize({length / 2 + 1, mels}));
  const double step =
      (HertzToMel(high, true) - HertzToMel(low, true)) / static_cast<double>(mels + 1);
  std::vector<double> weights;
  for (int64_t k = 0; k <= length / 2; ++k) {
    const double place =
        (HertzToMel(rate * static_cast<double>(k) / static_cast<double>(length), true) -
         HertzToMel(low, true)) /
        step;
    for (int m = 1; m <= mels; ++m) weights.push_back(std::max(1 - std::abs(place - m), 0.0));
  }
  return FloatTable(call.builder(), weights, {dtype, {length / 2 + 1, mels}});
}

absl::StatusOr<Value> ExpandFbank(const OpCall& call) {
  Value x = CastTo(call.input(), Floating(call.input().dtype()));
  WK_RETURN_IF_ERROR(CheckReal(x));
  WK_RETURN_IF_ERROR(CheckHasSamples(x));
  const auto samples = [&](const char* name) {
    return static_cast<int64_t>(
        std::clamp(call.Number("rate") * call.Number(name) / 1000, 0.0, 0x1p40));
  };
  const int64_t length = samples("frame_length");
  const int64_t hop = samples("frame_shift");
  if (length < 2 || hop < 1) return Invalid("a frame must have 2 samples or more, and a shift 1");
  const int last = LastAxis(x);
  int64_t count = LengthOf(x) < length ? 0 : (LengthOf(x) - length) / hop + 1;
  if (!call.Bool("snip_edges")) {
    count = (LengthOf(x) + hop / 2) / hop;
    WK_ASSIGN_OR_RETURN(x, CheckedPad(x, last, length / 2, length, PadMode::kSymmetric));
    x = Sliced(x, last, hop / 2, std::max<int64_t>(LengthOf(x) - hop / 2, 0));
  }
  const std::string kind = call.Text("window_type");
  WK_ASSIGN_OR_RETURN(std::vector<double> window,
                      WindowValues(kind == "povey" || kind == "hanning" ? "hann"
                                   : kind == "rectangular"              ? "boxcar"
                                                                        : kind,
                                   length, false));
  for (double& weight : window) weight = kind == "povey" ? std::pow(weight, 0.85) : weight;
  WK_ASSIGN_OR_RETURN(
      Value frames, CheckedFrames(Resized(x, last, std::max<int64_t>(count - 1, 0) * hop + length),
                                  last, length, hop));
  WK_ASSIGN_OR_RETURN(frames, Detrended(Sliced(frames, last, 0, count),
                                        call.Bool("remove_dc_offset") ? "constant" : "none"));
  const Value earlier = Sliced(Padded(frames, last + 1, 1, 0, PadMode::kEdge), last + 1, 0, length);
  const auto padded = static_cast<int64_t>(std::bit_ceil<uint64_t>(length));
  const Value bins = Spectrum(Resized(
      Times(frames - earlier * call.Number("preemphasis_coefficient"), window), last + 1, padded));
  WK_ASSIGN_OR_RETURN(const Value banks, KaldiBanks(call, padded, x.dtype()));
  WK_ASSIGN_OR_RETURN(const Value bands, Applied("matmul", {Map(bins, term::Abs2), banks}));
  return Map(Most(bands, 0x1p-23), term::Log);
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
  DecibelOptions decibels = {.top_db = {}, .axes = {-2, -1}};
  if (call.attrs.contains("top_db")) decibels.top_db = call.attrs.at("top_db").AsNumber();
  const Operand level = PowerToDb(Matmul(MelFilters(call.graph, mel), Abs2(bins)), decibels);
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
                {"fmax", kNumber, "The highest edge in Hz. Default: half the rate."},
                {"top_db", kNumber,
                 "How far below its clip's loudest a band may be; librosa has 80. Default: any."}},
               ExpandMfcc),
      {"power_to_db",
       "10 log10(x / ref), as librosa.power_to_db, but with no top_db by default.",
       {"x"},
       {{"ref", kNumber, "The power of 0 dB.", 1},
        {"amin", kNumber, "The least power that counts.", 1e-10},
        {"top_db", kNumber, "How far below the greatest a result may be. Default: any."},
        {"axes", kIntegers, "The axes over which that is sought. Default: all."}},
       ExpandPowerToDb},
      {"fbank",
       "Kaldi's log filter banks without dither, [..., samples] to [..., frames, mels]. Kaldi's "
       "samples run to 32,768.",
       {"x"},
       {{"rate", kNumber, "The sample rate in Hz.", 16000},
        {"num_mel_bins", kLength, "The number of bands.", 23},
        {"frame_length", kNumber, "In ms.", 25},
        {"frame_shift", kNumber, "In ms.", 10},
        {"low_freq", kNumber, "The lowest edge in Hz.", 20},
        {"high_freq", kNumber, "The highest; or if it is 0 or less, its offset from half the rate.",
         0},
        {"preemphasis_coefficient", kNumber, "How much of the sample before is taken from each.",
         0.97},
        {"remove_dc_offset", kBool, "Whether each frame's mean is taken from it.", true},
        {"snip_edges", kBool, "Whether only whole frames count. If not, the ends are mirrored.",
         true},
        {"window_type",
         kChoice,
         "The window.",
         "povey",
         {"povey", "hanning", "hamming", "blackman", "rectangular"}}},
       ExpandFbank},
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
  SetIfGiven(attrs, "top_db", options.top_db);
  return Build("mfcc", {x}, std::move(attrs));
}

Operand PowerToDb(const Arg& x, const DecibelOptions& options) {
  Attrs attrs = {{"ref", options.ref}, {"amin", options.amin}};
  SetIfGiven(attrs, "top_db", options.top_db);
  SetIfGiven(attrs, "axes", options.axes);
  return Build("power_to_db", {x}, std::move(attrs));
}

Operand Fbank(const Arg& x, const FbankOptions& options) {
  return Build("fbank", {x},
               {{"rate", options.rate},
                {"num_mel_bins", options.num_mel_bins},
                {"frame_length", options.frame_length},
                {"frame_shift", options.frame_shift},
                {"low_freq", options.low_freq},
                {"high_freq", options.high_freq},
                {"preemphasis_coefficient", options.preemphasis_coefficient},
                {"remove_dc_offset", options.remove_dc_offset},
                {"snip_edges", options.snip_edges},
                {"window_type", options.window_type}});
}

}  // namespace wavekiln

#include "wavekiln/ops/wavelet.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

using Wavelet = std::vector<std::complex<double>>;

// [wavelets, length]. Tap `middles[i]` of each lies in the middle of its row.
absl::StatusOr<Value> BankOf(const std::vector<Wavelet>& wavelets,
                             const std::vector<int64_t>& middles, const Value& x) {
  int64_t reach = 0;
  for (size_t i = 0; i < wavelets.size(); ++i)
    reach = std::max({reach, middles[i], std::ssize(wavelets[i]) - 1 - middles[i]});
  const Shape shape = {std::ssize(wavelets), 2 * reach + 1};
  WK_RETURN_IF_ERROR(CheckTableSize(shape));
  Tensor bank(TensorType{*ComplexOf(PartOf(x.dtype())), shape});
  std::byte* bytes = bank.mutable_bytes().data();
  for (int64_t i = 0; i < shape[0]; ++i) {
    for (int64_t at = i * shape[1] + reach - middles[i];
         const std::complex<double> tap : wavelets[i])
      StoreScalar(Scalar::Complex(tap), bank.dtype(), bytes, at++);
  }
  return x.builder().Constant(std::move(bank));
}

absl::StatusOr<Value> ExpandCwt(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckHasSamples(call.input()));
  const Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  const std::vector<double> frequencies = call.Numbers("frequencies");
  const double w = call.Number("w");
  if (frequencies.empty() || std::min({std::ranges::min(frequencies), w, call.Number("fs")}) <= 0)
    return Invalid("the frequencies, fs and w must be positive");
  std::vector<Wavelet> wavelets;
  std::vector<int64_t> middles;
  for (const double frequency : frequencies) {
    const double width = w * call.Number("fs") / (2 * std::numbers::pi * frequency);
    const int64_t reach = std::llround(std::min(5 * width, static_cast<double>(LengthOf(x))));
    WK_RETURN_IF_ERROR(CheckTableSize({std::ssize(frequencies), 2 * reach + 1}));
    middles.push_back(reach);
    Wavelet& wavelet = wavelets.emplace_back();
    for (int64_t i = -reach; i <= reach; ++i) {
      const double t = static_cast<double>(i) / width;
      wavelet.push_back(
          std::polar(std::exp(-t * t / 2) * std::sqrt(std::numbers::inv_sqrtpi / width), w * t));
    }
  }
  WK_ASSIGN_OR_RETURN(const Value bank, BankOf(wavelets, middles, x));
  return Applied("convolve", {WithUnitAxis(x, LastAxis(x)), bank}, {{"mode", "same"}});
}

// Each octave is a product of its own, whose frames are as long as its lowest note needs.
absl::StatusOr<Value> ExpandCqt(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckHasSamples(call.input()));
  const Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  const int64_t bins = call.Integer("n_bins");
  const int64_t octave = call.Integer("bins_per_octave");
  const double rate = call.Number("rate");
  const auto frequency = [&](int64_t bin) {
    return call.Number("fmin") * std::exp2(static_cast<double>(bin) / static_cast<double>(octave));
  };
  if (frequency(0) <= 0 || frequency(bins - 1) >= rate / 2 || call.Number("filter_scale") <= 0)
    return Invalid(
        "filter_scale must be positive, and the bins from above 0 to below rate / 2, not from ",
        frequency(0), " to ", frequency(bins - 1), " Hz");
  const double cycles =
      call.Number("filter_scale") * (frequency(2) + frequency(0)) / (frequency(2) - frequency(0));
  WK_RETURN_IF_ERROR(CheckTableSize(
      {std::min(bins, octave), std::llround(std::min(cycles * rate / frequency(0), 0x1p40)) + 2}));
  const int last = LastAxis(x);
  const int64_t hop = call.Integer("hop_length");
  Values octaves;
  for (int64_t first = 0; first < bins; first += octave) {
    std::vector<Wavelet> wavelets;
    std::vector<int64_t> middles;
    for (int64_t bin = first; bin < std::min(first + octave, bins); ++bin) {
      const double length = cycles * rate / frequency(bin);
      const double start = std::floor(-length / 2);
      const int64_t taps = std::llround(std::floor(length / 2) - start);
      WK_ASSIGN_OR_RETURN(const std::vector<double> window, WindowValues("hann", taps, true));
      const double gain =
          (call.Bool("scale") ? std::sqrt(length) : length) * 2 / static_cast<double>(taps);
      Wavelet& wavelet = wavelets.emplace_back();
      for (int i = 0; i < taps; ++i)
        wavelet.push_back(std::polar(gain * window[i],
                                     2 * std::numbers::pi * (start + i) * frequency(bin) / rate));
      middles.push_back((taps + 1) / 2);
    }
    WK_ASSIGN_OR_RETURN(const Value bank, BankOf(wavelets, middles, x));
    WK_ASSIGN_OR_RETURN(const Value frames,
                        CheckedFrames(Padded(x, last, LengthOf(bank) / 2, LengthOf(bank) / 2 + 1),
                                      last, LengthOf(bank), hop));
    WK_ASSIGN_OR_RETURN(octaves.emplace_back(x), Applied("einsum", {Flipped(bank, 1), frames},
                                                         {{"subscripts", "bn,...tn->...bt"}}));
  }
  return Joined(octaves, last);
}

}  // namespace

std::vector<OpDef> WaveletOps() {
  using enum AttrKind;
  return {
      {"cwt",
       "The continuous wavelet transform, [..., samples] to [..., frequencies, samples]. The "
       "wavelets are scipy.signal.morlet2's, out to 5 standard deviations.",
       {"x"},
       {Required({"frequencies", kNumbers, "In the units of fs."}),
        {"fs", kNumber, "The sample rate.", 1},
        {"w", kNumber, "Radians in a standard deviation, which MNE calls n_cycles.", 5}},
       ExpandCwt},
      {"cqt",
       "The constant-Q transform, [..., samples] to [..., bins, frames]. It is the sum that "
       "librosa.cqt approximates.",
       {"x"},
       {{"rate", kNumber, "The sample rate in Hz.", 22050},
        {"hop_length", kLength, "Samples from one frame to the next.", 512},
        {"fmin", kNumber, "The first bin in Hz.", CqtOptions().fmin},
        {"n_bins", kLength, "How many.", 84},
        {"bins_per_octave", kLength, "How many in an octave.", 12},
        {"filter_scale", kNumber, "Lengthens the windows.", 1},
        {"scale", kBool, "Whether each bin is divided by the root of its window's length.", true}},
       ExpandCqt}};
}

Operand Cwt(const Arg& x, const std::vector<double>& frequencies, double fs, double w) {
  return Build("cwt", {x}, {{"frequencies", frequencies}, {"fs", fs}, {"w", w}});
}
Operand Cqt(const Arg& x, const CqtOptions& options) {
  return Build("cqt", {x},
               {{"rate", options.rate},
                {"hop_length", options.hop_length},
                {"fmin", options.fmin},
                {"n_bins", options.n_bins},
                {"bins_per_octave", options.bins_per_octave},
                {"filter_scale", options.filter_scale},
                {"scale", options.scale}});
}

}  // namespace wavekiln

// What ops do to a Timeline. Those without a rule leave it alone.

#include <cmath>

#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

using Rule = decltype(OpDef::retime);

bool TouchesLastAxis(const OpCall& call, int input = 0) {
  const int last = LastAxis(call.input(input));
  if (call.Has("axis")) return call.Axis("axis", input).value_or(-1) == last;
  const absl::StatusOr<std::vector<int>> axes = call.Axes("axes");
  return axes.ok() && std::ranges::count(*axes, last) > 0;
}

// A rule for an op that works along the samples.
template <void (*kMove)(const OpCall&, Timeline&), int kInput = 0>
bool AlongSamples(const OpCall& call, const Value&, Timeline& line) {
  if (!line.is_signal || !TouchesLastAxis(call, kInput)) return false;
  kMove(call, line);
  return true;
}

void Resamples(const OpCall& call, Timeline& line) {
  line.step = line.step * call.Number("down") / call.Number("up");
}
void Stretches(const OpCall& call, Timeline& line) {
  line.step = line.step * line.samples / call.Integer("num");
}
void Slides(const OpCall& call, Timeline& line) {
  line.start += ((call.Integer("size") - 1) >> 1) * line.step;
}
void Decimates(const OpCall& call, Timeline& line) { line.step *= call.Integer("q"); }
void Shrinks(const OpCall& call, Timeline& line) {
  line.step *= std::max<int64_t>(CeilDiv(line.samples, call.Integer("size")), 1);
}
void Pads(const OpCall& call, Timeline& line) { line.start -= call.Integer("before") * line.step; }
void Lengthens(const OpCall&, Timeline&) {}
void Reorders(const OpCall&, Timeline& line) { line.keeps_time = false; }

void Slices(const OpCall& call, Timeline& line) {
  const int64_t first = call.IntegerOr("start", 0);
  line.start +=
      std::clamp<int64_t>(first < 0 ? first + line.samples : first, 0, line.samples) * line.step;
  line.step *= std::abs(call.Number("step"));
  line.keeps_time = line.keeps_time && call.Integer("step") > 0;
}

void Joins(const OpCall& call, Timeline& line) {
  for (int i = 0; i < call.input_count() && LengthOf(call.input(i)) != line.samples; ++i)
    line.start -= LengthOf(call.input(i)) * line.step;
}

// A filter's own delay is not known, but what the mode valid drops is.
void Filters(const OpCall& call, Timeline& line) {
  const int64_t taps = std::min(LengthOf(call.input(0)), LengthOf(call.input(1)));
  if (call.Text("mode") == "valid") line.start += ((taps - 1) >> 1) * line.step;
}

void Tunes(const OpCall& call, Timeline& line) {
  line.shift += static_cast<long double>(call.Number("frequency")) / call.Number("fs") / line.step;
}

bool Mirrors(const OpCall&, const Value&, Timeline& line) {
  if (line.is_signal && line.is_complex) line.LeaveBand();
  return false;
}

bool LeavesBand(const OpCall&, const Value&, Timeline& line) {
  line.LeaveBand();
  return false;
}

void BecomeSpectrum(Timeline& line, int64_t points, bool is_centred) {
  line.is_signal = false;
  line.points = points;
  line.is_centred = is_centred;
}

void Transforms(const OpCall& call, Timeline& line) {
  const std::optional<Shape> lengths = GivenLengths(call).value_or(std::nullopt);
  BecomeSpectrum(line, lengths && !lengths->empty() ? lengths->back() : line.samples, false);
}

void TakesFrames(const OpCall& call, Timeline& line) {
  const int64_t length =
      call.Has("window") ? *SegmentLength(call) : call.IntegerOr("nperseg", line.samples);
  BecomeSpectrum(line, call.IntegerOr("nfft", length), call.Bool("centered"));
}

void AveragesFrames(const OpCall& call, Timeline& line) {
  TakesFrames(call, line);
  if (!call.Has("nfft")) line.points = std::min(line.points, line.samples);
}

template <bool kCentres>
bool ShiftsBins(const OpCall&, const Value&, Timeline& line) {
  line.is_centred = line.is_signal ? line.is_centred : kCentres;
  line.keeps_time = line.keeps_time && !line.is_signal;
  return false;
}

// Rolling a spectrum by half is fftshift, or its inverse.
bool Rolls(const OpCall& call, const Value& result, Timeline& line) {
  if (line.points > 0 && std::abs(call.Number("shift")) == std::floor(line.points / 2.0))
    line.is_centred = !line.is_centred;
  return AlongSamples<Reorders>(call, result, line);
}

template <bool kAnyLength>
bool Inverts(const OpCall&, const Value& result, Timeline& line) {
  if (line.points == 0) return false;
  line.is_signal = kAnyLength || LengthOf(result) == line.points;
  line.points = 0;
  return true;
}

}  // namespace

void AddTimelineRule(OpDef& op) {
  static const auto* const kRules =
      new std::map<std::string, Rule>{{"resample_poly", AlongSamples<Resamples>},
                                      {"upfirdn", AlongSamples<Resamples, 1>},
                                      {"decimate", AlongSamples<Decimates>},
                                      {"shrink", AlongSamples<Shrinks>},
                                      {"slice", AlongSamples<Slices>},
                                      {"pad", AlongSamples<Pads>},
                                      {"concat", AlongSamples<Joins>},
                                      {"diff", AlongSamples<Lengthens>},
                                      {"pad_or_trim", AlongSamples<Lengthens>},
                                      {"resample", AlongSamples<Stretches>},
                                      {"moving_mean", AlongSamples<Slides>},
                                      {"moving_max", AlongSamples<Slides>},
                                      {"moving_min", AlongSamples<Slides>},
                                      {"sort", AlongSamples<Reorders>},
                                      {"multitaper", AlongSamples<AveragesFrames>},
                                      {"hilbert", AlongSamples<Lengthens>},
                                      {"flip", AlongSamples<Reorders>},
                                      {"roll", Rolls},
                                      {"convolve", AlongSamples<Filters>},
                                      {"correlate", AlongSamples<Filters>},
                                      {"fftconvolve", AlongSamples<Filters>},
                                      {"frequency_shift", AlongSamples<Tunes>},
                                      {"conj", Mirrors},
                                      {"mix", LeavesBand},
                                      {"pll", LeavesBand},
                                      {"costas", LeavesBand},
                                      {"fft", AlongSamples<Transforms>},
                                      {"rfft", AlongSamples<Transforms>},
                                      {"stft", AlongSamples<TakesFrames>},
                                      {"welch", AlongSamples<AveragesFrames>},
                                      {"csd", AlongSamples<AveragesFrames>},
                                      {"coherence", AlongSamples<AveragesFrames>},
                                      {"fftshift", ShiftsBins<true>},
                                      {"ifftshift", ShiftsBins<false>},
                                      {"ifft", Inverts<false>},
                                      {"irfft", Inverts<false>},
                                      {"istft", Inverts<true>}};
  if (kRules->contains(op.name)) op.retime = kRules->at(op.name);
}

}  // namespace wavekiln

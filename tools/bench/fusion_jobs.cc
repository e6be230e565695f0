// Whole jobs and lone transforms, beside the same graphs unfused.

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::bench {
namespace {

using enum DType;

// Prints the row, and gives its ratio.
absl::StatusOr<double> Race(const Setting& setting, const std::string& name, const Graph& graph,
                            const TypeMap& types, std::optional<double> goal) {
  TensorMap inputs;
  for (int seed = 0; const auto& [input, type] : types) inputs.emplace(input, Noise(type, ++seed));
  WK_ASSIGN_OR_RETURN(const Ready fused, Prepare(setting, graph, inputs));
  WK_ASSIGN_OR_RETURN(const Ready unfused, Prepare(setting, graph, inputs, /*fuse=*/false));
  WK_RETURN_IF_ERROR(CheckAgreement(fused.result, unfused.result, 1e-5));
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, fused.replay(), unfused.replay()));
  PrintRow(absl::StrCat(name, ", ", ToString(types.rbegin()->second)), "`--no-fuse`", times, goal);
  return times.ratio;
}

absl::Status LogMel(const Setting& setting) {
  WK_ASSIGN_OR_RETURN(const Graph graph, LoadBuiltinGraph("logmel"));
  const TensorType audio = {kFloat32, {setting.Scale(4), int64_t{30} * 16000}};
  return Race(setting, "log-mel", graph, {{"audio", audio}}, 4).status();
}

absl::Status Welch(const Setting& setting) {
  Graph graph;
  const Operand frames = Frame(Cast(graph.Input({"x"}), kComplex64), {.length = 1024, .hop = 512});
  graph.Output("y", Mean(Abs2(Fft(frames * Hann(graph, 1024))), {.axes = {0}}));
  return Race(setting, "Welch", graph, {{"x", {kCint16, {setting.Scale(1 << 21)}}}}, 2.5).status();
}

absl::Status Convolution(const Setting& setting, const Shape& lengths, std::optional<double> goal) {
  Graph graph;
  const Operand h = graph.Input({"h"});
  const Operand x = graph.Input({"x"});
  graph.Output("y", lengths.size() == 1 ? Ifft(Fft(x) * h) : Ifft2d(Fft2d(x) * h));
  const TypeMap types = {{"h", {kComplex64, lengths}}, {"x", {kComplex64, setting.Batch(lengths)}}};
  return Race(setting, "FFT, multiply, inverse", graph, types, goal).status();
}

absl::StatusOr<double> LoneFft(const Setting& setting, DType dtype, const Shape& lengths,
                               std::optional<double> goal) {
  const auto transforms =
      IsComplex(dtype) ? std::array{Fft, Fft2d, Fft3d} : std::array{Rfft, Rfft2d, Rfft3d};
  Graph graph;
  graph.Output("y", transforms[lengths.size() - 1](graph.Input({"x"}), {}));
  return Race(setting, "FFT", graph, {{"x", {dtype, setting.Batch(lengths)}}}, goal);
}

}  // namespace

absl::Status WholeJobs(const Setting& setting) {
  WK_RETURN_IF_ERROR(LogMel(setting));
  WK_RETURN_IF_ERROR(Welch(setting));
  WK_RETURN_IF_ERROR(Convolution(setting, {1024}, 1.5));
  if (setting.quick) return absl::OkStatus();
  WK_RETURN_IF_ERROR(Convolution(setting, {4096}, std::nullopt));
  return Convolution(setting, {1024, 1024}, 1.2);
}

absl::Status LoneFfts(const Setting& setting) {
  for (int64_t length = 64; length <= (setting.quick ? 64 : 1 << 20); length *= 4)
    WK_RETURN_IF_ERROR(LoneFft(setting, kComplex64, {length}, std::nullopt).status());

  const std::vector<TensorType> others = {{kFloat32, {1024}},       {kFloat32, {512, 512}},
                                          {kComplex64, {1000}},     {kComplex64, {1009}},
                                          {kComplex64, {512, 512}}, {kComplex64, {64, 64, 64}},
                                          {kComplex128, {1024}}};
  const size_t count = setting.quick ? 1 : others.size();
  double product = 1;
  for (const auto& [dtype, lengths] : std::span(others).first(count)) {
    WK_ASSIGN_OR_RETURN(const double ratio, LoneFft(setting, dtype, lengths, std::nullopt));
    product *= ratio;
  }
  std::cout << absl::StreamFormat(
      "| geometric mean of the last %d | `--no-fuse` | | | %.2f | | 1 |\n", count,
      std::pow(product, 1.0 / static_cast<double>(count)));
  return absl::OkStatus();
}

}  // namespace wavekiln::bench

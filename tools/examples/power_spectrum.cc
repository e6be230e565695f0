// Builds a graph in C++, and finds the pitch of two tones with it.

#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;

namespace {

constexpr int kRate = 16000;
constexpr int kFrame = 400;

absl::StatusOr<wk::TensorMap> FindPitches(const wk::Tensor& clips) {
  wk::Graph graph;
  const wk::Operand audio = graph.Input("audio", wk::DType::kFloat32, {"clips", kRate});
  const wk::Operand frames =
      wk::Frame(audio, {.length = kFrame, .hop = 160}) * wk::Hann(graph, kFrame);
  const wk::Operand power = wk::Mean(wk::Abs2(wk::Rfft(frames)), {.axes = {1}});
  graph.Output("hertz", wk::ArgMax(power, -1) * (kRate / kFrame));

  const absl::StatusOr<wk::Device> device = wk::Device::Open({.selector = wk::DefaultSelector()});
  if (!device.ok()) return device.status();
  absl::StatusOr<wk::Executable> job =
      wk::Compile(graph, *device, {.sizes = {{"clips", clips.shape()[0]}}});
  if (!job.ok()) return job.status();
  return job->Run({{"audio", clips}});
}

}  // namespace

int main() {
  std::vector<float> samples;
  for (const double hertz : {440, 2000}) {
    for (int n = 0; n < kRate; ++n)
      samples.push_back(static_cast<float>(std::sin(2 * std::numbers::pi * hertz * n / kRate)));
  }
  const absl::StatusOr<wk::TensorMap> result = FindPitches(*wk::Tensor::From(samples, {2, kRate}));
  if (!result.ok()) {
    std::cerr << result.status() << "\n";
    return 1;
  }
  const std::span<const int64_t> hertz = result->at("hertz").values<int64_t>();
  std::cout << hertz[0] << " Hz and " << hertz[1] << " Hz\n";
  return hertz[0] == 440 && hertz[1] == 2000 ? 0 : 1;
}

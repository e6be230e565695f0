// Writes a graph with a parameter as JSON, loads it, and checks the device against the host.

#include <iostream>
#include <vector>

#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;

namespace {

// Circular convolution with a short filter, times a gain that is chosen when compiling.
wk::Graph Smoother() {
  wk::Graph graph;
  const wk::Operand signal = graph.Input("signal", wk::DType::kFloat32, {8});
  const wk::Operand taps = wk::Constant(graph, wk::Tensor(std::vector{0.25F, 0.5F, 0.25F}));
  const wk::Operand spectrum = wk::Rfft(signal) * wk::Rfft(taps, {.fft_length = {8}});
  graph.Output("smooth", wk::Irfft(spectrum) * graph.Parameter("gain", 1));
  return graph;
}

absl::StatusOr<double> ErrorOfLoaded(const std::string& json) {
  const absl::StatusOr<wk::Graph> graph = wk::ParseGraph(json, wk::StandardOps());
  if (!graph.ok()) return graph.status();
  const absl::StatusOr<wk::Device> device = wk::Device::Open({.selector = wk::DefaultSelector()});
  if (!device.ok()) return device.status();
  const wk::Attrs params = {{"gain", 4}};
  absl::StatusOr<wk::Executable> job = wk::Compile(*graph, *device, {.params = params});
  if (!job.ok()) return job.status();

  const wk::TensorMap inputs = {{"signal", wk::Tensor(std::vector<float>{0, 0, 1, 0, 0, 0, 0, 0})}};
  const absl::StatusOr<wk::TensorMap> got = job->Run(inputs);
  if (!got.ok()) return got.status();
  const absl::StatusOr<wk::TensorMap> want = wk::Evaluate(*graph, inputs, {.params = params});
  if (!want.ok()) return want.status();
  return wk::RelativeError(got->at("smooth"), want->at("smooth"));
}

}  // namespace

int main() {
  const absl::StatusOr<std::string> json = wk::GraphToJson(Smoother());
  const absl::StatusOr<double> error = json.ok() ? ErrorOfLoaded(*json) : json.status();
  if (!error.ok()) {
    std::cerr << error.status() << "\n";
    return 1;
  }
  std::cout << *json << "Relative error against the host: " << *error << "\n";
  return *error < 1e-6 ? 0 : 1;
}

// Prints the tables of docs/performance.md that need no peer.

#include <CLI/CLI.hpp>
#include <iostream>

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"

namespace wavekiln::bench {
namespace {

using Groups = std::map<std::string, absl::Status (*)(const Setting&)>;

Groups AllGroups() {
  return {{"fusion", WholeJobs}, {"lone", LoneFfts},     {"vkfft", BareFfts},
          {"ntt", Ntts},         {"calls", SignalCalls}, {"overhead", Overheads}};
}

absl::Status Run(const std::string& selector, bool quick, const std::vector<std::string>& groups) {
  WK_ASSIGN_OR_RETURN(const Device device, Device::Open({.selector = selector}));
  const DeviceInfo& info = device.info();
  std::cout << info.name << ", driver " << info.driver
            << (info.kind == DeviceKind::kSoftware ? ": software, not a GPU\n\n" : "\n\n");
  PrintHeading();
  for (const std::string& group : groups)
    WK_RETURN_IF_ERROR(AllGroups().at(group)({device, quick}));
  return absl::OkStatus();
}

absl::Status PrintCopyRate(const std::string& selector) {
  WK_ASSIGN_OR_RETURN(const Device device, Device::Open({.selector = selector}));
  const Setting setting = {device, false};
  const int64_t bytes = setting.Scale(1 << 26);
  WK_ASSIGN_OR_RETURN(const Work copy, DeviceCopy(device, bytes));
  std::vector<double> times(setting.rounds());
  for (double& time : times) {
    WK_ASSIGN_OR_RETURN(time, Milliseconds(copy));
  }
  std::cout << static_cast<double>(bytes) / Quartile(times, 2) * 1e3 << "\n";
  return absl::OkStatus();
}

// The host's time for one call on device tensors, with its output. python_calls.py does the same.
absl::Status PrintCallTime(const std::string& selector) {
  WK_ASSIGN_OR_RETURN(const Device device, Device::Open({.selector = selector}));
  Stream stream(device);
  Graph graph;
  graph.Output("y", graph.Input({"a"}) * graph.Input({"b"}));
  DeviceTensorMap inputs;
  for (const char* name : {"a", "b"}) {
    WK_ASSIGN_OR_RETURN(inputs[name], stream.Upload(Noise({DType::kFloat32, {1024}})));
  }
  WK_ASSIGN_OR_RETURN(Executable multiply, Compile(graph, device, OptionsFor(inputs, {})));
  std::vector<double> times;
  for (int call = 0; call < 9600; ++call) {
    if (call % 32 == 0) WK_RETURN_IF_ERROR(stream.Synchronize());
    WK_ASSIGN_OR_RETURN(times.emplace_back(), Milliseconds([&] {
                          WK_ASSIGN_OR_RETURN(const DeviceTensorMap outputs,
                                              multiply.AllocateOutputs(stream));
                          return multiply.Enqueue(stream, inputs, outputs);
                        }));
  }
  std::cout << Quartile(times, 2) / 1e3 << "\n";
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  std::string selector = DefaultSelector();
  bool quick = false;
  bool copy_rate = false;
  bool call_time = false;
  std::vector<std::string> groups = KeysOf(AllGroups());
  CLI::App app("Times wavekiln against baselines, within one run.");
  app.add_option("DEVICE", selector, "A device's index, part of its name, cpu or auto");
  app.add_flag("--quick", quick, "Tiny inputs and one round, to check the benchmark itself");
  app.add_option("--only", groups, "Some groups of jobs")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(groups));
  app.add_flag("--copy-rate", copy_rate,
               "Only print the bytes that a copy reads and writes in a second");
  app.add_flag("--call-time", call_time,
               "Only print the seconds that it takes to enqueue a small graph");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = copy_rate   ? PrintCopyRate(selector)
                              : call_time ? PrintCallTime(selector)
                                          : Run(selector, quick, groups);
  if (!status.ok()) std::cerr << "wavekiln-bench: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace wavekiln::bench

int main(int argc, char** argv) { return wavekiln::bench::Main(argc, argv); }

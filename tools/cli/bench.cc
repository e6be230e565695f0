#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"

namespace wavekiln::cli {
namespace {

// Milliseconds, each list sorted.
struct Timings {
  std::vector<std::vector<double>> steps;
  std::vector<double> whole = {};
  std::vector<double> host_to_host = {};
};

double Median(const std::vector<double>& sorted) {
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

absl::StatusOr<std::vector<double>> Time(int runs, absl::FunctionRef<absl::Status()> work) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  WK_RETURN_IF_ERROR(work());
  for (int run = 0; run < runs; ++run) {
    const Clock::time_point start = Clock::now();
    WK_RETURN_IF_ERROR(work());
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times;
}

absl::StatusOr<Timings> Measure(Executable& executable, const TensorMap& inputs, int runs) {
  Timings timings{std::vector<std::vector<double>>(executable.plan().steps.size())};
  TensorMap outputs;
  WK_ASSIGN_OR_RETURN(timings.host_to_host,
                      Time(runs, [&] { return executable.RunInto(inputs, outputs); }));
  WK_ASSIGN_OR_RETURN(timings.whole, Time(runs, [&] { return executable.Replay(); }));
  for (int run = 0; run < runs; ++run) {
    WK_ASSIGN_OR_RETURN(const std::vector<double> seconds, executable.Profile());
    for (size_t step = 0; step < seconds.size(); ++step)
      timings.steps[step].push_back(seconds[step] * 1e3);
  }
  for (std::vector<double>& step : timings.steps) std::ranges::sort(step);
  return timings;
}

}  // namespace

absl::Status Bench(const JobOptions& options, int runs, bool json) {
  WK_ASSIGN_OR_RETURN(const Job job, LoadKnownJob(options));
  WK_ASSIGN_OR_RETURN(const Device opened, OpenDevice(options.device));
  WK_ASSIGN_OR_RETURN(Executable executable, Compile(*job.graph, opened, job.options));
  WK_ASSIGN_OR_RETURN(const TensorMap inputs, WholeInputs(job));
  WK_ASSIGN_OR_RETURN(const Timings timings, Measure(executable, inputs, runs));
  const DeviceInfo& device = opened.info();
  const std::vector<Plan::Step>& steps = executable.plan().steps;
  if (json) {
    nlohmann::ordered_json report = {{"device", device.name},
                                     {"software", device.is_software()},
                                     {"threads", opened.threads()},
                                     {"runs", runs},
                                     {"median_ms", Median(timings.whole)},
                                     {"min_ms", timings.whole.front()},
                                     {"max_ms", timings.whole.back()},
                                     {"host_to_host_ms", Median(timings.host_to_host)},
                                     {"device_bytes", executable.device_bytes()},
                                     {"steps", nlohmann::json::array()}};
    for (size_t i = 0; i < steps.size(); ++i) {
      report["steps"].push_back({{"kind", steps[i].kind},
                                 {"nodes", steps[i].nodes},
                                 {"median_ms", Median(timings.steps[i])}});
    }
    std::cout << report.dump(2) << "\n";
    return absl::OkStatus();
  }
  std::cout << "Medians of " << runs << " runs on " << device.name
            << (device.kind == DeviceKind::kCpu
                    ? absl::StrCat(", with --threads ", opened.threads(), "\n")
                    : ", with the data on the device\n");
  for (size_t i = 0; i < steps.size(); ++i) {
    std::cout << absl::StreamFormat("%10.3f ms  %-8s %s\n", Median(timings.steps[i]), steps[i].kind,
                                    absl::StrJoin(steps[i].nodes, ", "));
  }
  std::cout << absl::StreamFormat("%10.3f ms  in all (%.3f to %.3f), using %s\n",
                                  Median(timings.whole), timings.whole.front(),
                                  timings.whole.back(), FormatBytes(executable.device_bytes()));
  std::cout << absl::StreamFormat("%10.3f ms  from host to host\n", Median(timings.host_to_host));
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

// Checks a device against the host evaluator, and prints a report for a bug.

#include <chrono>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/selftest_cases.h"

namespace wavekiln::cli {
namespace {

struct Finding {
  double error;
  std::set<std::string> kernels;
};

absl::StatusOr<Finding> Try(const SelfTest& test, const Device& device) {
  Graph graph;
  graph.Output("y", test.build(graph, graph.Input({"x"})));
  const TensorMap inputs = {{"x", Noise(test.input)}};
  WK_ASSIGN_OR_RETURN(Executable executable,
                      Compile(graph, device, {.inputs = TypesOf(inputs), .fuse = test.fuse}));
  WK_ASSIGN_OR_RETURN(const TensorMap got, executable.Run(inputs));
  WK_ASSIGN_OR_RETURN(const TensorMap again, executable.Run(inputs));
  if (got != again) return absl::DataLossError("two runs gave different bits");
  WK_ASSIGN_OR_RETURN(const TensorMap want, Evaluate(graph, inputs));
  Finding finding = {RelativeError(got.at("y"), want.at("y")), {}};
  for (const Plan::Step& step : executable.plan().steps) finding.kernels.insert(step.kind);
  return finding;
}

}  // namespace

absl::Status RunSelfTest(const DeviceOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  WK_ASSIGN_OR_RETURN(const Device device, OpenDeviceToPlan(options));
  std::cout << "wavekiln " << WAVEKILN_VERSION << ", built with compiler " << __VERSION__ << "\n"
            << DescribeDevice(device.info(), false) << "\n";
  std::map<std::string, int> counts;
  for (const SelfTest& test : SelfTests()) {
    // The name comes first, so that it is there if the driver crashes.
    std::cout << absl::StreamFormat("%-12s %-30s %-24s ", test.family, test.name,
                                    ToString(test.input))
              << std::flush;
    const absl::StatusOr<Finding> finding = Try(test, device);
    const double bound = PartOf(test.input.dtype) == DType::kFloat64 ? 1e-13 : 1e-5;
    const bool is_refused = absl::IsUnimplemented(finding.status());
    const std::string verdict = is_refused                                ? "refused"
                                : finding.ok() && finding->error <= bound ? "ok"
                                                                          : "FAILED";
    ++counts[verdict];
    std::cout << verdict << "  "
              << (finding.ok() ? absl::StrFormat("%.1e  %s", finding->error,
                                                 absl::StrJoin(finding->kernels, ", "))
                               : absl::StrCat(finding.status().message()))
              << "\n";
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << absl::StreamFormat(
      "\n%d ok, %d refused for a missing feature, %d failed, in %.0f s\n", counts["ok"],
      counts["refused"], counts["FAILED"], time.count());
  return counts["FAILED"] == 0
             ? absl::OkStatus()
             : absl::DataLossError(
                   "this device gives wrong results; please report it, with all of the text above");
}

}  // namespace wavekiln::cli

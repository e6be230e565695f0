// The subcommands. Results go to standard output; main reports their errors.
#ifndef WAVEKILN_TOOLS_CLI_COMMANDS_H_
#define WAVEKILN_TOOLS_CLI_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "wavekiln/tools/jobs/descriptions.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

struct RunOptions {
  std::vector<std::string> outputs;  // [NAME=]FILE, or one folder.
  bool stats = false;
  std::optional<double> duration;
  // The rest are for many files.
  std::string list;
  std::vector<std::string> formats;  // [NAME=]EXTENSION
  bool skip_existing = false;
};
absl::Status Run(const JobOptions& options, const RunOptions& run);
absl::Status RunMany(const JobOptions& options, const RunOptions& run);

enum class ExplainFormat { kText, kJson, kDot, kGlsl };
absl::Status Explain(const JobOptions& options, ExplainFormat format);

absl::Status Verify(const JobOptions& options, std::optional<double> tolerance);
absl::Status Bench(const JobOptions& options, int runs, bool json);
absl::Status TuneGraph(const JobOptions& options);

absl::Status Convert(const JobOptions& options, const std::string& output);

struct MultiplyOptions {
  std::string a;
  std::string b;
  std::string output = "-";
};
absl::Status Multiply(const MultiplyOptions& options, const DeviceOptions& on);

absl::Status RunSelfTest(const DeviceOptions& options);

// These warn of options that the device does not take. All but the first also say if it is a
// software driver.
absl::StatusOr<Device> OpenDeviceToPlan(const DeviceOptions& options);
absl::StatusOr<Device> OpenDevice(const DeviceOptions& options);
absl::StatusOr<std::vector<Device>> OpenDevicesToRun(const DeviceOptions& options);
// How much each did, if there are several.
void SayShares(const std::vector<Device>& devices, const std::vector<int64_t>& counts,
               const std::string& unit);
absl::Status PrintDevices();
// All of them in brief, if `name` is empty.
absl::Status PrintOps(const std::string& name);
absl::Status PrintGraphs(const std::string& name);

// docs/ops.md, docs/model-ops.md and docs/graph.schema.json.
absl::Status PrintOpReference();
absl::Status PrintModelOps();
absl::Status PrintSchema();

// "rfft(x)"
std::string DescribeCall(const OpDef& op);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_COMMANDS_H_

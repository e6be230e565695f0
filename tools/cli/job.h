// A graph with its inputs, as the command line names them.
#ifndef WAVEKILN_TOOLS_CLI_JOB_H_
#define WAVEKILN_TOOLS_CLI_JOB_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/executable.h"

namespace wavekiln::cli {

// The options that run, explain, verify and bench share.
struct JobOptions {
  std::string graph;
  std::string file;
  std::vector<std::string> inputs;  // [NAME=]FILE
  std::vector<std::string> shapes;  // [NAME=][DTYPE:]2x3
  std::vector<std::string> params;  // PARAM=VALUE
  std::optional<double> rate;
  std::optional<double> output_rate;
  std::string device;
  bool no_fuse = false;
};

struct Job {
  Graph graph;
  CompileOptions options = {};
  TensorMap data = {};
  std::optional<double> rate = {};
  std::optional<double> output_rate = {};
};

absl::StatusOr<Job> LoadJob(const JobOptions& options);

// Checks the graph against its inputs, which needs no device.
absl::StatusOr<Signature> CheckJob(const Job& job);

// The largest input that has an axis, which is taken to be the recording.
std::optional<std::string> RecordingOf(const Job& job);
// The sample rate of an output's last axis, from how it grows with the recording's.
absl::StatusOr<double> RateOf(const Job& job, const std::string& output);

// Gives seeded noise to the inputs that have a type but no file. Integers, which may be indices,
// get zeros.
absl::Status FillWithNoise(Job& job);

struct CompiledJob {
  Device device;
  Executable executable;
};
// Says on standard error if the device is software.
absl::StatusOr<CompiledJob> CompileJob(const Job& job, const std::string& selector);

// Splits [NAME=]VALUE, where NAME is one of `names` and may be left out if there is only one.
absl::StatusOr<std::pair<std::string, std::string>> SplitNamed(
    const std::string& text, const char* what, const std::vector<std::string>& names);

// With its dot, in lower case.
std::string ExtensionOf(const std::string& path);

// [DTYPE:]2x3. An empty shape is a scalar's.
absl::StatusOr<TensorType> ParseShape(const std::string& text, DType fallback);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_JOB_H_

// A graph with its inputs, as a user names them.

#ifndef WAVEKILN_TOOLS_JOBS_JOB_H_
#define WAVEKILN_TOOLS_JOBS_JOB_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wavekiln/runtime/executable.h"
#include "wavekiln/runtime/stream/blockwise.h"
#include "wavekiln/tools/import/model.h"
#include "wavekiln/tools/jobs/inputs.h"

namespace wavekiln {

// Told of what is odd about a file.
using Warner = std::function<void(const std::string& message)>;

// The options that run, explain, verify, bench and tune share.
struct JobOptions {
  std::string graph;
  std::string file;
  std::vector<std::string> inputs;  // [NAME=]FILE
  std::vector<std::string> shapes;  // [NAME=][DTYPE:]2x3
  std::vector<std::string> params;  // PARAM=VALUE
  InputOptions input;
  std::optional<double> rate;
  std::optional<double> output_rate;
  std::string output_format;
  std::optional<int64_t> memory;
  DeviceOptions device = {.selector = DefaultSelector()};
  bool no_fuse = false;
  bool with_axes = false;
  Warner warn = {};
  Tuning tuning = {};                         // Of a radio, but for its rate.
  std::vector<std::string> input_rates = {};  // NAME=HZ, for pipes.
  std::optional<double> block_seconds = {};
  std::optional<int64_t> host_memory = {};
};

struct Job {
  std::shared_ptr<const Graph> graph;
  std::optional<Model> model = {};  // If the graph is one's.
  CompileOptions options = {};
  SourceMap sources = {};
  std::map<std::string, InputFile> files = {};  // Where those come from.
  UsedOptions used = {};
  bool takes_pipe = false;
  // Inputs' names and their pipes. Their types have no samples until the pipes have been read.
  std::vector<std::pair<std::string, Pipe>> pipes = {};
  std::optional<double> forced_rate = {};
  std::optional<double> rate = {};
  std::optional<double> output_rate = {};
  std::optional<SampleFormat> output_format = {};
  bool with_axes = false;
  std::optional<int64_t> memory = {};
  std::optional<int64_t> host_memory = {};
  Warner warn = {};
  Tuning tuning = {};
  std::map<std::string, double> input_rates = {};
};

absl::StatusOr<Job> LoadJob(const JobOptions& options, bool takes_pipe = false);
// The same for the commands that write no samples. It warns of the options that have no effect.
absl::StatusOr<Job> LoadJobWithoutPipe(const JobOptions& options);
// For the commands that need every length beforehand: it is checked, and has no pipe.
absl::StatusOr<Job> LoadKnownJob(const JobOptions& options);
absl::Status AddFile(Job& job, const std::string& input, const std::string& path,
                     const InputOptions& options);
// Of those that say how to read files, and of --rate unless an output uses that.
void WarnOfUnusedOptions(const Job& job, const JobOptions& options, bool output_uses_rate);
std::vector<InputSpec> InputsOf(const Graph& graph);

// Checks the graph against its inputs, which needs no device.
absl::StatusOr<Signature> CheckJob(const Job& job);

// All of each input. Those that have a type but no file get seeded noise; or zeros if they are
// integers, which may be indices.
absl::StatusOr<TensorMap> WholeInputs(const Job& job);

// For each pipe: the fewest samples that take the same time in all.
std::map<std::string, int64_t> TicksOf(const Job& job);

BlockOptions BlockOptionsOf(const Job& job);

// Splits [NAME=]VALUE, where NAME is one of `names` and may be left out if there is only one.
absl::StatusOr<std::pair<std::string, std::string>> SplitNamed(
    const std::string& text, const char* what, const std::vector<std::string>& names);

// [DTYPE:]2x3. An empty shape is a scalar's.
absl::StatusOr<TensorType> ParseShape(const std::string& text, DType fallback);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_JOB_H_

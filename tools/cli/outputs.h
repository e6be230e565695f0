// Where results go, block by block: files, standard output, or a few lines of text.

#ifndef WAVEKILN_TOOLS_CLI_OUTPUTS_H_
#define WAVEKILN_TOOLS_CLI_OUTPUTS_H_

#include <map>
#include <memory>

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

struct OutputFile {
  // Those that it replaces, each by the one name that its links lead to.
  std::vector<std::string> Files() const;

  std::string name;  // Of the graph's output.
  std::string path;  // "-" is standard output; if it is empty, a summary is printed.
  std::optional<std::string> member = {};  // A dataset to add to an HDF5 file.
};

// From [NAME=]FILE[:DATASET].
absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts);
absl::Status CheckExtension(const std::string& path);
void WarnOfUnusedOptions(const Job& job, const JobOptions& options,
                         const std::vector<OutputFile>& files);

// The files of a run, which have no names until Commit. Outputs may share one.
class PendingFiles {
 public:
  // One that `keeps` starts as a copy of what has its name.
  absl::StatusOr<PendingFile*> Add(const std::string& path, bool keeps = false);
  absl::Status Commit();

 private:
  std::map<std::string, PendingFile> files_;
};

// One result on its way out.
class Output {
 public:
  virtual ~Output() = default;

  virtual absl::Status Write(const Region& region, const Tensor& block) = 0;
  // By now the job has the types of all its inputs.
  virtual absl::Status Close() { return absl::OkStatus(); }

  // As in TensorSink.
  std::optional<int> in_order_along;
};

// The job must outlive them. They find what would stop them from being written before the work is
// done.
class Outputs {
 public:
  static absl::StatusOr<Outputs> Open(const std::vector<OutputFile>& files, const Job& job);

  SinkMap Sinks() const;
  // No file is replaced until all have been written.
  absl::Status Finish();

 private:
  std::unique_ptr<PendingFiles> pending_ = std::make_unique<PendingFiles>();
  std::vector<std::pair<OutputFile, std::unique_ptr<Output>>> outputs_;
};

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_OUTPUTS_H_

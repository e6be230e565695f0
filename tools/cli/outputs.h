// Where results go, block by block: files, standard output, or a few lines of text.

#ifndef WAVEKILN_TOOLS_CLI_OUTPUTS_H_
#define WAVEKILN_TOOLS_CLI_OUTPUTS_H_

#include <list>
#include <memory>

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

struct OutputFile {
  std::string name;  // Of the graph's output.
  std::string path;  // "-" is standard output; if it is empty, a summary is printed.
};

// From [NAME=]FILE.
absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts);
absl::Status CheckExtension(const std::string& path);

// One result on its way out. Its files have no names until Commit.
class Output {
 public:
  virtual ~Output() = default;

  virtual absl::Status Write(const Region& region, const Tensor& block) = 0;
  // By now the job has the types of all its inputs.
  virtual absl::Status Close() { return absl::OkStatus(); }
  virtual absl::Status Commit();

  // As in TensorSink.
  std::optional<int> in_order_along;

 protected:
  absl::StatusOr<PendingFile*> AddFile(const std::string& path);

 private:
  std::list<PendingFile> files_;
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
  std::vector<std::pair<OutputFile, std::unique_ptr<Output>>> outputs_;
};

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_OUTPUTS_H_

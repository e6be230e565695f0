// Where results go: files, or a few lines of text.
#ifndef WAVEKILN_TOOLS_CLI_OUTPUTS_H_
#define WAVEKILN_TOOLS_CLI_OUTPUTS_H_

#include <string>
#include <vector>

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/cli/job.h"

namespace wavekiln::cli {

struct OutputFile {
  std::string name;  // Of the graph's output.
  std::string path;
};

// From [NAME=]FILE.
absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts);

// Finds what would stop the files from being written, before the work is done.
absl::Status CheckOutputs(const std::vector<OutputFile>& files, const Signature& signature);

// No file is replaced until all have been written.
absl::Status WriteOutputs(const std::vector<OutputFile>& files, const Job& job,
                          const TensorMap& results);

// A small tensor's elements, or a large one's statistics.
std::string Summarize(const Tensor& tensor);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_OUTPUTS_H_

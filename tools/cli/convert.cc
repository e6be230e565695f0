#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"

namespace wavekiln::cli {

absl::Status Convert(const JobOptions& options, const std::string& output) {
  if (ExtensionOf(output) != ".json")
    return Invalid("cannot write ", output, ": a graph file's name must end in .json");
  WK_ASSIGN_OR_RETURN(const Job job, LoadJobWithoutPipe(options));
  if (!job.model) return SaveGraph(*job.graph, output);
  WK_ASSIGN_OR_RETURN(const Graph graph, job.model->Convert(job.options.inputs, job.sources));
  return SaveGraph(graph, output);
}

}  // namespace wavekiln::cli

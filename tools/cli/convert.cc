#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {

absl::Status Convert(const JobOptions& options, const std::string& output) {
  if (ExtensionOf(output) != ".json")
    return Invalid("cannot write ", output, ": a graph file's name must end in .json");
  WK_ASSIGN_OR_RETURN(const Job job, LoadJobWithoutPipe(options));
  if (!options.params.empty() || options.rate || options.no_fuse || options.device.threads > 0 ||
      options.device.selector != DefaultSelector())
    Say("warning: --set, --rate, --no-fuse, --device and --threads have no effect on convert");
  if (!job.model && !job.options.inputs.empty())
    Say("warning: inputs and --shape have no effect: only a model is converted for them");
  if (!job.model) return SaveGraph(*job.graph, output);
  WK_ASSIGN_OR_RETURN(const Graph graph, job.model->Convert(job.options.inputs, job.sources));
  return SaveGraph(graph, output);
}

}  // namespace wavekiln::cli

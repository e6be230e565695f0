#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/outputs.h"

namespace wavekiln::cli {

absl::Status Run(const JobOptions& options, const std::vector<std::string>& outputs) {
  WK_ASSIGN_OR_RETURN(Job job, LoadJob(options));
  WK_ASSIGN_OR_RETURN(const std::vector<OutputFile> files, ParseOutputs(job.graph, outputs));
  for (const OutputFile& file : files) job.options.outputs.push_back(file.name);
  WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job));
  for (const auto& [name, type] : signature.inputs) {
    if (!job.data.contains(name))
      return Invalid("input '", name, "' needs a file: add -i ", name, "=FILE");
  }
  WK_RETURN_IF_ERROR(CheckOutputs(files, signature));

  WK_ASSIGN_OR_RETURN(CompiledJob compiled, CompileJob(job, options.device));
  WK_ASSIGN_OR_RETURN(const TensorMap results, compiled.executable.Run(job.data));
  if (!files.empty()) return WriteOutputs(files, job, results);
  for (const auto& [name, tensor] : results) {
    std::cout << name << ": " << ToString(tensor.type()) << "\n  " << Summarize(tensor) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

// Reading pipes and radios as their samples come.

#ifndef WAVEKILN_TOOLS_CLI_PIPE_H_
#define WAVEKILN_TOOLS_CLI_PIPE_H_

#include "absl/functional/function_ref.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::cli {

struct PipeOptions {
  double patience;  // The seconds for which samples are gathered.
  // For each input that is to end before its pipe does: after how many samples.
  std::map<std::string, int64_t> limits = {};
};

// Gives `take` each input's name and its next samples, which may be none, until all have ended. The
// pipes are read meanwhile, so that their writers need not wait.
absl::Status ReadPipes(const Job& job, const PipeOptions& options,
                       absl::FunctionRef<absl::Status(const std::string&, const Tensor&)> take);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_PIPE_H_

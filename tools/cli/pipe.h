// Reading a pipe as its samples come.

#ifndef WAVEKILN_TOOLS_CLI_PIPE_H_
#define WAVEKILN_TOOLS_CLI_PIPE_H_

#include "absl/functional/function_ref.h"
#include "wavekiln/tools/jobs/inputs.h"

namespace wavekiln::cli {

// Hands on all samples, in pieces that have waited 20 ms at most. The next is read meanwhile.
absl::Status ReadPipe(const Pipe& pipe, absl::FunctionRef<absl::Status(const Tensor&)> take);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_PIPE_H_

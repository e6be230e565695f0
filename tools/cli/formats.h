// The kinds of Output.

#ifndef WAVEKILN_TOOLS_CLI_FORMATS_H_
#define WAVEKILN_TOOLS_CLI_FORMATS_H_

#include "wavekiln/tools/cli/outputs.h"

namespace wavekiln::cli {

struct OutputRequest {
  const OutputFile& file;
  const Job& job;
  TensorType type;
  PendingFiles& pending;
};
using OutputOpener = absl::StatusOr<std::unique_ptr<Output>> (*)(const OutputRequest&);

// These put each block in its place.
absl::StatusOr<std::unique_ptr<Output>> OpenArray(const OutputRequest& request);
absl::StatusOr<std::unique_ptr<Output>> OpenTable(const OutputRequest& request);
absl::StatusOr<std::unique_ptr<Output>> OpenStack(const OutputRequest& request);
absl::StatusOr<std::unique_ptr<Output>> OpenPicture(const OutputRequest& request);
absl::StatusOr<std::unique_ptr<Output>> OpenSummary(const OutputRequest& request);

// These append, so they need not know how long the time axis is.
absl::StatusOr<std::unique_ptr<Output>> OpenWav(const OutputRequest& request);
absl::StatusOr<std::unique_ptr<Output>> OpenSamples(const OutputRequest& request);

// Makes an output of a class that has a constructor from the request, and `Open()`.
template <typename Kind>
absl::StatusOr<std::unique_ptr<Output>> Opened(const OutputRequest& request) {
  auto output = std::make_unique<Kind>(request);
  if (absl::Status status = output->Open(request); !status.ok()) return status;
  return output;
}

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_FORMATS_H_

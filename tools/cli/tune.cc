#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/wavekiln.h"

namespace wavekiln::cli {

absl::Status TuneGraph(const JobOptions& options) {
  WK_ASSIGN_OR_RETURN(const Job job, LoadKnownJob(options));
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(options.device));
  WK_ASSIGN_OR_RETURN(TensorMap inputs, WholeInputs(job));
  // Tune makes better stand-ins: zeros would agree whatever a kernel did.
  std::erase_if(inputs, [&](const auto& input) { return !job.sources.contains(input.first); });
  WK_ASSIGN_OR_RETURN(const std::vector<Trial> trials,
                      Tune(*job.graph, device, inputs, job.options));
  if (trials.empty()) {
    std::cout << "There is nothing to choose for this graph on " << device.info().name << "\n";
    return absl::OkStatus();
  }
  std::cout << "Times of the whole graph on " << device.info().name << "; * is kept\n";
  for (std::string choice; const Trial& trial : trials) {
    if (std::exchange(choice, trial.choice) != trial.choice) std::cout << choice << ":\n";
    std::cout << (trial.is_best ? " *" : "  ")
              << (trial.seconds > 0 ? absl::StrFormat("%10.3f ms  ", trial.seconds * 1e3)
                                    : std::string(15, ' '))
              << trial.option << (trial.refusal.ok() ? "" : ": left out, since ")
              << trial.refusal.message() << "\n";
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"

namespace wavekiln::cli {
namespace {

double DefaultTolerance(const Signature& signature) {
  for (const TypeMap* types : {&signature.inputs, &signature.outputs}) {
    for (const auto& [name, type] : *types) {
      if (PartOf(type.dtype) != DType::kFloat64) return 1e-4;
    }
  }
  return 1e-10;
}

}  // namespace

absl::Status Verify(const JobOptions& options, std::optional<double> tolerance) {
  WK_ASSIGN_OR_RETURN(const Job job, LoadKnownJob(options));
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(options.device));
  WK_ASSIGN_OR_RETURN(const TensorMap inputs, WholeInputs(job));
  WK_ASSIGN_OR_RETURN(const TensorMap got,
                      Blockwise(*job.graph, device, BlockOptionsOf(job)).Run(inputs));
  WK_ASSIGN_OR_RETURN(const TensorMap want,
                      Evaluate(*job.graph, inputs, {.params = job.options.params}));
  const double bound = tolerance.value_or(DefaultTolerance({TypesOf(inputs), TypesOf(want), {}}));

  absl::Status verdict;
  for (const auto& [name, tensor] : want) {
    const double error = RelativeError(got.at(name), tensor);
    std::cout << absl::StreamFormat("%s: %s, relative error %.1e: %s\n", name,
                                    ToString(tensor.type()), error,
                                    error <= bound ? "agrees" : "DIFFERS");
    if (error <= bound) continue;
    verdict.Update(absl::DataLossError(
        absl::StrCat("output '", name, "' on ", device.info().name,
                     " differs from the host evaluator's by more than ", bound)));
  }
  return verdict;
}

}  // namespace wavekiln::cli

// Fitting an array from a file to a graph's input, where the file's format leaves room for that.

#ifndef WAVEKILN_TOOLS_JOBS_FITTING_H_
#define WAVEKILN_TOOLS_JOBS_FITTING_H_

#include "wavekiln/graph/graph.h"
#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// Floats round, but an integer type must hold each value.
absl::StatusOr<Tensor> ConvertedTo(DType to, const Tensor& block);

// An input that takes a complex integer, and not its part, reads a last axis of 2 as one.
TensorSource WithPairsJoined(TensorSource array, const InputSpec& input);

// Values are never scaled, but an input that does not take their type gets them as floats; or as
// integers, if it takes no floats and they are exact.
TensorSource InTakenType(TensorSource array, const InputSpec& input, const std::string& path);

// Tables and MATLAB keep a signal in a column, where a graph that counts time wants a last axis.
void FitColumns(SampleFile& matrix, const Graph& graph, const InputSpec& input);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_FITTING_H_

// Runs a Program on the host, simply: floats in double precision, integers exactly.
#ifndef WAVEKILN_GRAPH_EVALUATOR_H_
#define WAVEKILN_GRAPH_EVALUATOR_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/program.h"

namespace wavekiln {

// `inputs` must have passed the signature's check, if the values read any.
absl::StatusOr<std::vector<Tensor>> EvaluateValues(const Program& program,
                                                   const std::vector<ValueId>& values,
                                                   const TensorMap& inputs = {});

// How many elements the evaluator visits for one node. Views cost nothing until they are read.
int64_t HostWork(const Program& program, ValueId id);

// The most HostWork that compiling spends on constants at one time.
inline constexpr int64_t kConstantWorkBudget = int64_t{1} << 22;

// The value, if it depends on no input or variable and is within that budget.
std::optional<Tensor> EvaluateConstant(const Program& program, ValueId id);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_EVALUATOR_H_

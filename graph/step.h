// The step of a loop, in the few primitives that a loop's kernel runs.

#ifndef WAVEKILN_GRAPH_STEP_H_
#define WAVEKILN_GRAPH_STEP_H_

#include "absl/status/statusor.h"
#include "wavekiln/graph/program.h"

namespace wavekiln {

// Optimized, with transforms as products with matrices, scans as trees, and inner loops unrolled.
// It refuses a step that is too large.
absl::StatusOr<Program> PlainStep(const Program& step);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_STEP_H_

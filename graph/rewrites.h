// Rewrites of a Program that keep its results and know no device.
#ifndef WAVEKILN_GRAPH_PASSES_H_
#define WAVEKILN_GRAPH_PASSES_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

// Runs the three rewrites below, and the verifier around each.
absl::StatusOr<Program> Optimize(Program program);

// Computes on the host what depends on no input, unless that is slow or makes a constant larger.
Program FoldConstants(const Program& program);
// Makes one node of equal ones.
Program Intern(const Program& program);
Program RemoveDeadNodes(const Program& program);

// For when no more gradients will be taken. It may leave dead nodes.
Program WithoutStandIns(Program program);

// Builds a new program node by node. `replace` gets an old node and its inputs in the new program,
// and gives its replacement, or nothing to have it copied.
using Replacer =
    absl::FunctionRef<std::optional<Value>(ValueId old, const Values& inputs, ProgramBuilder&)>;
Program Rewrite(const Program& program, Replacer replace);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_PASSES_H_

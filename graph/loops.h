// Building loops: what expansions and passes write with.

#ifndef WAVEKILN_GRAPH_LOOPS_H_
#define WAVEKILN_GRAPH_LOOPS_H_

#include "absl/status/statusor.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

// Those of a prim::Loop, or what one of its steps sees of them.
struct LoopInputs {
  Values All() const;

  Values states = {};
  Values streams = {};
  Values fixed = {};
};

// It gives the next states, and then any other results. They are values of the builder that it
// gets.
using StepWriter = absl::FunctionRef<absl::StatusOr<Values>(const LoopInputs&, ProgramBuilder&)>;

// The trace of each of the step's results. `extent` is [lines..., steps].
absl::StatusOr<Values> Looped(ProgramBuilder& builder, const LoopInputs& inputs,
                              const Shape& extent, StepWriter write);
// The same for a Loop node; or if `step` is given, as prim::Trace says.
Value TraceOf(const Value& loop, int output, std::optional<int64_t> step = {},
              const std::optional<Value>& offset = {});

// The results of one step, for these items.
Values Inlined(const Program& step, const Values& items, ProgramBuilder& builder);

// A prim::Cascade as a loop. The traces are of its states, and of its results.
absl::StatusOr<Values> LoopedCascade(const Values& inputs);

// Where a view takes one step of a trace, the loop keeps just that one.
Program TrimTraces(const Program& program);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_LOOPS_H_

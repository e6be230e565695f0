#include "wavekiln/runtime/plan.h"

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backends.h"

namespace wavekiln {

int64_t Plan::device_bytes() const {
  int64_t bytes = 0;
  for (const Arena& arena : arenas) bytes += arena.bytes;
  return bytes;
}

absl::StatusOr<Program> ProgramOf(const Graph& graph, const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(Program program, Lower(graph, {options.sizes, options.inputs, options.params,
                                                     options.outputs}));
  return Optimize(std::move(program));
}

absl::StatusOr<Plan> MakePlan(const Graph& graph, const DeviceLimits& limits,
                              const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(const Program program, ProgramOf(graph, options));
  Choices untuned;
  return PlanProgram(program, limits, options.fuse, options.placement, untuned);
}

}  // namespace wavekiln

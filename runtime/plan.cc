#include "wavekiln/runtime/plan.h"

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/passes.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/verify.h"
#include "wavekiln/runtime/schedule/barriers.h"
#include "wavekiln/runtime/schedule/fft_routing.h"
#include "wavekiln/runtime/schedule/fusion.h"
#include "wavekiln/runtime/schedule/ports.h"
#include "wavekiln/runtime/schedule/schedule.h"

namespace wavekiln {

int64_t Plan::device_bytes() const {
  int64_t bytes = 0;
  for (const Arena& arena : arenas) bytes += arena.bytes;
  return bytes;
}

absl::StatusOr<Plan> MakePlan(const Graph& graph, const DeviceLimits& limits,
                              const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(Program program, Lower(graph, {options.sizes, options.inputs, options.params,
                                                     options.outputs}));
  WK_ASSIGN_OR_RETURN(program, Optimize(std::move(program)));
  return PlanProgram(std::move(program), limits, options.fuse, options.placement);
}

absl::StatusOr<Plan> PlanProgram(Program program, const DeviceLimits& limits, bool fuse,
                                 const Placement& placement) {
  WK_RETURN_IF_ERROR(CheckPlacement(placement, program.signature));
  program = RouteFfts(ViewInputs(program, placement), limits, fuse);
  WK_RETURN_IF_ERROR(Verify(program));
  Fusion fusion = Fuse(program, limits, fuse, StridedResults(program, placement));
  PlaceOutputs(placement, program, fusion);
  WK_ASSIGN_OR_RETURN(Plan plan, Schedule(program, fusion, limits));
  plan.placement = placement;
  PlaceBarriers(plan);
  return plan;
}

}  // namespace wavekiln

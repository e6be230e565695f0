#include "wavekiln/runtime/schedule/barriers.h"

#include <algorithm>
#include <set>

namespace wavekiln {
namespace {

// Inputs and outputs with a placement may share a buffer in any way, so they count as one place.
std::set<int> SharedArenas(const Plan& plan) {
  std::set<int> arenas;
  if (plan.placement.empty()) return arenas;
  for (const auto* ports : {&plan.inputs, &plan.outputs}) {
    for (const Plan::Port& port : *ports) arenas.insert(port.region.arena);
  }
  return arenas;
}

bool Intersect(const Plan::Region& a, const Plan::Region& b) {
  return a.arena == b.arena && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

}  // namespace

void PlaceBarriers(Plan& plan) {
  const std::set<int> shared = SharedArenas(plan);
  const auto conflict = [&](const Plan::Binding& a, const Plan::Binding& b) {
    return (a.is_written || b.is_written) &&
           (Intersect(a.region, b.region) ||
            (shared.contains(a.region.arena) && shared.contains(b.region.arena)));
  };
  std::vector<Plan::Binding> in_flight;
  for (Plan::Step& step : plan.steps) {
    step.barrier_before =
        std::find_first_of(in_flight.begin(), in_flight.end(), step.bindings.begin(),
                           step.bindings.end(), conflict) != in_flight.end();
    if (step.barrier_before) in_flight.clear();
    in_flight.insert(in_flight.end(), step.bindings.begin(), step.bindings.end());
  }
}

}  // namespace wavekiln

#include "wavekiln/runtime/schedule/barriers.h"

#include <algorithm>

namespace wavekiln {
namespace {

bool Conflict(const Plan::Binding& a, const Plan::Binding& b) {
  return (a.is_written || b.is_written) && a.region.arena == b.region.arena &&
         a.region.offset < b.region.offset + b.region.bytes &&
         b.region.offset < a.region.offset + a.region.bytes;
}

}  // namespace

void PlaceBarriers(std::vector<Plan::Step>& steps) {
  std::vector<Plan::Binding> in_flight;
  for (Plan::Step& step : steps) {
    step.barrier_before =
        std::find_first_of(in_flight.begin(), in_flight.end(), step.bindings.begin(),
                           step.bindings.end(), Conflict) != in_flight.end();
    if (step.barrier_before) in_flight.clear();
    in_flight.insert(in_flight.end(), step.bindings.begin(), step.bindings.end());
  }
}

}  // namespace wavekiln

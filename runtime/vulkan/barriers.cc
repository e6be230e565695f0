#include "wavekiln/runtime/vulkan/barriers.h"

#include <algorithm>
#include <map>
#include <set>

namespace wavekiln::vulkan {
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

// A union of regions. It is sorted, since thousands of steps may need no barrier between them.
class Footprint {
 public:
  bool Meets(const Plan::Region& region) const {
    const auto span = starts_.upper_bound({region.arena, region.offset});
    return span != starts_.end() && span->second < Byte(region.arena, region.offset + region.bytes);
  }

  void Add(const Plan::Region& region) {
    Byte start = {region.arena, region.offset};
    Byte end = {region.arena, region.offset + region.bytes};
    for (auto span = starts_.upper_bound(start); span != starts_.end() && span->second < end;) {
      start = std::min(start, span->second);
      end = std::max(end, span->first);
      span = starts_.erase(span);
    }
    starts_.emplace(end, start);
  }

 private:
  using Byte = std::pair<int, int64_t>;  // An arena and an offset.

  std::map<Byte, Byte> starts_;  // Of disjoint spans, by their ends.
};

}  // namespace

void PlaceBarriers(Plan& plan) {
  const std::set<int> shared = SharedArenas(plan);
  const auto place = [&](const Plan::Binding& binding) {
    return shared.contains(binding.region.arena) ? Plan::Region{*shared.begin(), 0, 1}
                                                 : binding.region;
  };
  Footprint touched;
  Footprint written;
  for (Plan::Step& step : plan.steps) {
    step.barrier_before = std::ranges::any_of(step.bindings, [&](const Plan::Binding& binding) {
      return (binding.is_written ? touched : written).Meets(place(binding));
    });
    if (step.barrier_before) touched = written = {};
    for (const Plan::Binding& binding : step.bindings) {
      touched.Add(place(binding));
      if (binding.is_written) written.Add(place(binding));
    }
  }
}

}  // namespace wavekiln::vulkan

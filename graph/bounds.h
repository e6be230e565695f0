#ifndef WAVEKILN_GRAPH_BOUNDS_H_
#define WAVEKILN_GRAPH_BOUNDS_H_

#include "wavekiln/graph/index.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

// The box around all that coordinates can be.
inline Region Reach(const Coords& coords) {
  Region region;
  for (const Index& index : coords) {
    region.start.push_back(index.min());
    region.shape.push_back(index.max() - index.min() + 1);
  }
  return region;
}

// The indices of which `guard` is the least, so that it is negative just where one of them is.
inline Coords BoundsOf(const Index& guard) {
  if (guard.multiples().size() != 1) return {guard};
  const auto& [atom, factor] = guard.multiples()[0];
  if (atom->kind != (factor > 0 ? Index::Kind::kMin : Index::Kind::kMax)) return {guard};
  Coords bounds = BoundsOf(atom->a * factor + guard.constant());
  for (const Index& bound : BoundsOf(atom->b * factor + guard.constant())) bounds.push_back(bound);
  return bounds;
}

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_BOUNDS_H_

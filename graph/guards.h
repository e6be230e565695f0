#ifndef WAVEKILN_GRAPH_GUARDS_H_
#define WAVEKILN_GRAPH_GUARDS_H_

#include "wavekiln/graph/index.h"

namespace wavekiln {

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

#endif  // WAVEKILN_GRAPH_GUARDS_H_

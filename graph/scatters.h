// A prim::Scatter in terms of other primitives.

#ifndef WAVEKILN_GRAPH_SCATTERS_H_
#define WAVEKILN_GRAPH_SCATTERS_H_

#include "wavekiln/graph/value.h"

namespace wavekiln {

// Where each element of each patch goes on an axis of that size, or -1 if its patch is dropped.
Value ElementPlaces(const prim::Scatter& scatter, const Value& places, int64_t size);

// Each result looks at every element.
Value ScatterAsSum(const prim::Scatter& scatter, const Values& inputs, int64_t size);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_SCATTERS_H_

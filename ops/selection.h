// Results whose count depends on the data. Each has a fixed capacity.

#ifndef WAVEKILN_OPS_SELECTION_H_
#define WAVEKILN_OPS_SELECTION_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// The slices of x along the axis for which `condition` holds, and then zeros, up to `size` in all.
// By default that is x's own. The count is the Sum of the condition.
Operand Compress(const Arg& condition, const Arg& x, std::optional<int64_t> size = {},
                 int64_t axis = -1);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SELECTION_H_

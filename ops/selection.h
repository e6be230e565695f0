// Picking and placing elements by the data. A result whose count depends on it has a fixed
// capacity.

#ifndef WAVEKILN_OPS_SELECTION_H_
#define WAVEKILN_OPS_SELECTION_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// The slices of x along the axis for which `condition` holds, and then zeros, up to `size` in all.
// By default that is x's own. The count is the Sum of the condition.
Operand Compress(const Arg& condition, const Arg& x, std::optional<int64_t> size = {},
                 int64_t axis = -1);

// Where it holds on its last axes, by default all: int64 [..., size, dimensions], and then -1.
Operand Argwhere(const Arg& condition, std::optional<int64_t> size = {},
                 std::optional<int64_t> dimensions = {});

// As numpy.take_along_axis. An index out of range fails the run.
Operand TakeAlongAxis(const Arg& x, const Arg& indices, int64_t axis = -1);
// Along the last axis: the total of the values at each index below `size`. Others are dropped.
Operand ScatterAdd(const Arg& indices, const Arg& values, int64_t size);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SELECTION_H_

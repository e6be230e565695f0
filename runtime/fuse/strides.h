// How an index moves with a variable.

#ifndef WAVEKILN_RUNTIME_FUSE_STRIDES_H_
#define WAVEKILN_RUNTIME_FUSE_STRIDES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/index.h"

namespace wavekiln {

// Picks one of a variable's `count` values.
using Placer = absl::FunctionRef<int64_t(int64_t count)>;
// For Index::Evaluate: a value for each variable that the index reads.
std::vector<int64_t> PointOf(const Index& index, Placer place);

// How far, in either direction, for one of `size` steps of a variable, each of `unit`. The median
// of a few places sees past the edges of a padding and the seam of a roll.
int64_t StrideOf(const Index& index, int variable, int64_t size, int64_t unit = 1);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_STRIDES_H_

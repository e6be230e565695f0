// Views that the host follows as it reads or writes, since a box around their elements would hold
// far too many others.

#ifndef WAVEKILN_RUNTIME_STREAM_FETCH_H_
#define WAVEKILN_RUNTIME_STREAM_FETCH_H_

#include "wavekiln/graph/program.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

// The view `id`, which has no guard, of a flat source. It has a `table` if it looks up. A reshape
// is flat too.
TensorSource Fetched(const Program& program, ValueId id, const TensorSource& source,
                     const std::optional<TensorSource>& table);

// Takes the blocks of a tensor of the shape `given`, for a writer that knows it by another.
RegionWriter ReshapingWriter(Shape given, Shape wanted, RegionWriter write);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_FETCH_H_

// The views that expansions and passes have in common. Axes are not negative, and are in range.
#ifndef WAVEKILN_GRAPH_VIEWS_H_
#define WAVEKILN_GRAPH_VIEWS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

// A tensor of `shape` whose element at some coordinates is `source`'s at `index` of them. The
// function is not called if the result is empty.
Value Viewed(const Value& source, const Shape& shape, absl::FunctionRef<Coords(Coords)> index);

// The same for a change along one axis.
Value ViewedAlong(const Value& source, int axis, int64_t size,
                  absl::FunctionRef<Index(const Index&)> index);

Value Reshaped(const Value& source, const Shape& shape);
// Puts an axis of size 1 at `axis`, which may be the rank.
Value WithUnitAxis(const Value& source, int axis);
Value Broadcast(const Value& source, const Shape& shape);
Value Permuted(const Value& source, const std::vector<int>& perm);
Value MovedAxis(const Value& source, int from, int to);
Value Sliced(const Value& source, int axis, int64_t start, int64_t count, int64_t step = 1);
Value Flipped(const Value& source, int axis);
Value Rolled(const Value& source, int axis, int64_t shift);

// `axis`, which holds at least one frame, becomes (frames, length).
Value Framed(const Value& source, int axis, int64_t length, int64_t hop);

// The parts agree in dtype and on the other axes.
Value Joined(const Values& parts, int axis);

// Modes other than kConstant need an axis that is not empty.
enum class PadMode { kConstant, kReflect, kEdge, kWrap, kSymmetric };
Value Padded(const Value& source, int axis, int64_t before, int64_t after,
             PadMode mode = PadMode::kConstant);

// The positions along an axis, as int32 in that shape.
Value PositionsIn(ProgramBuilder& builder, const Shape& shape, int axis);

// Crops, or pads with zeros, at the end.
Value Resized(const Value& source, int axis, int64_t size);
// The elements from `start` on, and zeros where that passes either end.
Value Excerpt(const Value& source, int axis, int64_t start, int64_t count);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_VIEWS_H_

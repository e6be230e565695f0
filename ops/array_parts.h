// Pieces of expansions that look elements up, order them, and extend an axis. Unless they take an
// axis, they work along the last, and the other axes broadcast. Places are int32.

#ifndef WAVEKILN_OPS_ARRAY_PARTS_H_
#define WAVEKILN_OPS_ARRAY_PARTS_H_

#include "wavekiln/ops/algebra.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {

// A standard op, as a part of another.
absl::StatusOr<Value> Applied(absl::string_view op, const Values& inputs, Attrs attrs = {});

absl::Status CheckReal(const Value& x);
// Whether places can count its last axis, with room to spare.
absl::Status CheckPlaces(const Value& x);
// The shape of the lines of both, and then `sizes`.
absl::StatusOr<Shape> CommonLines(const Value& a, const Value& b, const Shape& sizes);
// The attribute, which has one entry for all or one for each.
absl::StatusOr<std::vector<double>> ForEach(const OpCall& call, const std::string& name,
                                            size_t count);

// 0, 1, 2, ...
Value Counting(ProgramBuilder& builder, int64_t count);
// A vector along that axis, for broadcasting to values of that rank.
Value AlongOne(const Value& line, int axis, int rank);
Value Summed(const Value& x, int axis);
// What a loop's trace holds after the last step, which `axis` counts.
Value AtLastStep(const Value& trace, int axis);

// The coordinates on each of those axes of places in their flat order.
Values Unraveled(const Value& places, std::span<const int64_t> sizes);
// Places are clamped to the axis.
Value TakenAt(const Value& x, const Value& places);
// `count` elements, from `first` on, of a real x in rising order; and where those are in x.
Value Sorted(const Value& x, int64_t first, int64_t count);
Value SortingPlaces(const Value& x, int64_t first, int64_t count);
// How many elements of a sorted line are less than each value, or with `or_equal` are no greater.
Value Searched(const Value& sorted, const Value& values, bool or_equal);
// Totals of the values at each of `size` places. Any other place is dropped.
Value Scattered(const Value& places, const Value& values, int64_t size);

// How an axis goes on past its ends: by a mode of the op pad.
struct Extension {
  static const std::vector<std::string>& Modes();

  std::string mode = "constant";
  double value = 0;  // For constant, and at the far end of linear_ramp.
};
absl::StatusOr<Value> Extended(const Value& x, int axis, int64_t before, int64_t after,
                               const Extension& how);

// The fold of each `size` neighbours that the axis has. No total is ever subtracted, so an element
// affects only the windows that hold it.
Value Moving(const Value& x, int axis, int64_t size, const Fold& fold);
// The sum of each such window times a vector of weights.
Value Correlated(const Value& x, int axis, const Value& weights);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ARRAY_PARTS_H_

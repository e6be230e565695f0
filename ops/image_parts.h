// Pieces of expansions that work on neighbourhoods, and between the points of a grid.

#ifndef WAVEKILN_OPS_IMAGE_PARTS_H_
#define WAVEKILN_OPS_IMAGE_PARTS_H_

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {

// From the attributes "mode", which has the names of scipy.ndimage, and "cval".
Extension BoundaryOf(const OpCall& call, const std::string& mode = {});

enum class Statistic { kMean, kMax, kMin };
absl::StatusOr<Value> MovingStatistic(const Value& x, int axis, int64_t size, Statistic statistic);

// For each of some points: a box of a grid's last axes, whose weights are a product of one for each
// axis.
struct Stencil {
  // The weighted sum of each box, [..., points].
  Value Read(const Value& grid) const;
  // Its adjoint: the weights times each of the values, [..., points], added up on those axes.
  Value Write(const Value& values, const Shape& axes) const;
  Value FlatCorners(const Shape& axes) const;

  // For each axis.
  Values corners = {};  // [points]. The whole box is inside.
  Values weights = {};  // [width, points]
};

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_IMAGE_PARTS_H_

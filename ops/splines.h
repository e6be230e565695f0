// Values between the points of a grid.

#ifndef WAVEKILN_OPS_SPLINES_H_
#define WAVEKILN_OPS_SPLINES_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As scipy.ndimage.map_coordinates.
struct SplineOptions {
  int64_t order = 3;              // 0 to 5.
  std::string mode = "constant";  // Any of scipy.ndimage.map_coordinates.
  double cval = 0;
  bool prefilter = true;
};
// `coordinates` is [d, points...], for the last d axes of x. Any before those are a batch.
Operand MapCoordinates(const Arg& x, const Arg& coordinates, const SplineOptions& options = {});

// As numpy.interp. Axes of `fp` before its last are a batch.
Operand Interp(const Arg& x, const Arg& xp, const Arg& fp, std::optional<double> left = {},
               std::optional<double> right = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SPLINES_H_

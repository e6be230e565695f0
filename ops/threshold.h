// Ops that compare a signal with levels.
#ifndef WAVEKILN_OPS_THRESHOLD_H_
#define WAVEKILN_OPS_THRESHOLD_H_

#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// Elements that are "less" or "greater" than the real `level` become the level, or `value`. Complex
// elements are compared by magnitude, and keep their phase as they take the level's.
Operand Threshold(const Arg& x, const Arg& level, const std::string& compare = "less");
Operand ThresholdValue(const Arg& x, const Arg& level, const Arg& value,
                       const std::string& compare = "less");

// How many elements on the last axis are strictly between the bounds, as int64.
Operand CountInRange(const Arg& x, const Arg& lower, const Arg& upper);

// Over neighbours on the last axis. "product" counts pairs whose product is negative, and "xor"
// those of which just one is negative, both as int64. "sign" sums half the change in the sign,
// which is -1, 0 or 1, as float64.
Operand ZeroCrossings(const Arg& x, const std::string& kind = "product");

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_THRESHOLD_H_

// Ops that relate each sample to its neighbours, or to its position.

#ifndef WAVEKILN_OPS_SEQUENCE_H_
#define WAVEKILN_OPS_SEQUENCE_H_

#include <numbers>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// `type` is "linear" or "constant".
Operand Detrend(const Arg& x, const std::string& type = "linear", int64_t axis = -1);
Operand Diff(const Arg& x, int64_t n = 1, int64_t axis = -1);

struct UnwrapOptions {
  std::optional<double> discont = {};  // Half the period, if absent or less.
  int64_t axis = -1;
  double period = 2 * std::numbers::pi;
};
Operand Unwrap(const Arg& x, const UnwrapOptions& options = {});

// Multiplies sample n by exp(2 pi i n frequency / fs). The phase is counted in 64-bit integers, and
// drifts by under 2^-63 of a turn for each sample.
Operand FrequencyShift(const Arg& x, double frequency, double fs = 1, int64_t axis = -1);
// The same along the last axis, by one frequency or by one for each `hold` samples. The phase never
// jumps.
Operand Mix(const Arg& x, const Arg& frequency, double fs = 1, int64_t hold = 1);

// The means of the shortest equal runs that leave at most `size`. A partial last run is dropped.
Operand Shrink(const Arg& x, int64_t size, int64_t axis = -1);
// For CFAR detection: the mean of up to `train` cells on each side, beyond `guard` cells.
Operand CfarNoise(const Arg& x, int64_t guard, int64_t train, int64_t axis = -1);
// Each element's position on the axis, as int64. The other axes have size 1.
Operand Positions(const Arg& x, int64_t axis = -1);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SEQUENCE_H_

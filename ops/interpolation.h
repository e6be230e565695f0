// Changing the sample rate by a ratio that is too fine for a polyphase filter.

#ifndef WAVEKILN_OPS_INTERPOLATION_H_
#define WAVEKILN_OPS_INTERPOLATION_H_

#include "wavekiln/ops/family.h"

namespace wavekiln {

// Result m is x at the place m * down / up of its last axis. The filter is a sinc under `window`,
// with `reach` samples of the lower rate on each side. x is floating, and has samples.
absl::StatusOr<Value> Interpolated(const Value& x, double up, double down, int64_t reach,
                                   const Attr& window);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_INTERPOLATION_H_

// A modular transform that is too long for shared memory, as several that fit.

#ifndef WAVEKILN_RUNTIME_SCHEDULE_NTT_PASSES_H_
#define WAVEKILN_RUNTIME_SCHEDULE_NTT_PASSES_H_

#include "wavekiln/graph/value.h"
#include "wavekiln/runtime/device_limits.h"

namespace wavekiln {

// Each pass is a Stockham stage whose butterfly is a row kernel. The inverse takes the passes in
// the opposite order, so its first has the same rows as the forward transform's last, and a
// convolution does both in one kernel.
Value NttInPasses(const Value& x, const prim::Fft& ntt, const DeviceLimits& limits);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_NTT_PASSES_H_

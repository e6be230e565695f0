// Recursive filters, each section of which is a parallel scan.

#ifndef WAVEKILN_OPS_IIR_H_
#define WAVEKILN_OPS_IIR_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As scipy.signal.sosfilt, from rest. Each row of `sos` is real: b0, b1, b2, a0, a1, a2.
Operand Sosfilt(const Arg& sos, const Arg& x, int64_t axis = -1);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_IIR_H_

// The table of the ops that come with wavekiln. docs/ops.md lists them.
#ifndef WAVEKILN_OPS_STANDARD_H_
#define WAVEKILN_OPS_STANDARD_H_

#include "wavekiln/graph/op.h"

namespace wavekiln {

const OpTable& StandardOps();

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_STANDARD_H_

// Sums of products over named axes.

#ifndef WAVEKILN_OPS_EINSUM_H_
#define WAVEKILN_OPS_EINSUM_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As numpy.einsum.
Operand Einsum(const std::string& subscripts, const std::vector<Arg>& operands);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_EINSUM_H_

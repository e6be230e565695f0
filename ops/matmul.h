// The matrix product.
#ifndef WAVEKILN_OPS_MATMUL_H_
#define WAVEKILN_OPS_MATMUL_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As numpy.matmul: leading axes broadcast, and a vector loses its added axis afterwards. Where a
// constant matrix is banded, such as a filter bank, the zeros outside the band are never read.
Operand Matmul(const Arg& a, const Arg& b);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_MATMUL_H_

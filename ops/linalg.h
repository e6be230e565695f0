// Batches of small matrices, of up to 64 x 64, with the meanings of numpy.linalg.

#ifndef WAVEKILN_OPS_LINALG_H_
#define WAVEKILN_OPS_LINALG_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// `b` is a vector, or [..., n, columns]. A singular matrix fails the run.
Operand Solve(const Arg& a, const Arg& b);

// Of a Hermitian matrix, whose lower triangle is read: the rising "values", or the "vectors" as
// columns. The two share their work.
Operand Eigh(const Arg& a, const std::string& result = "values");

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_LINALG_H_

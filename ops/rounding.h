// Rounding to whole numbers, and division with a remainder.

#ifndef WAVEKILN_OPS_ROUNDING_H_
#define WAVEKILN_OPS_ROUNDING_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// Integers stay as they are. Round takes ties to even.
Operand Floor(const Arg& x);
Operand Ceil(const Arg& x);
Operand Round(const Arg& x);

// Python's a // b and a % b. An integer divisor of 0 gives 0.
Operand FloorDivide(const Arg& a, const Arg& b);
Operand Remainder(const Arg& a, const Arg& b);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ROUNDING_H_

// Logic and shifts on real integers and booleans. Operands broadcast and promote as in NumPy 2.
#ifndef WAVEKILN_OPS_BITWISE_H_
#define WAVEKILN_OPS_BITWISE_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

Operand BitwiseAnd(const Arg& a, const Arg& b);
Operand BitwiseOr(const Arg& a, const Arg& b);
Operand BitwiseXor(const Arg& a, const Arg& b);
Operand BitwiseNot(const Arg& x);
// A count that is negative, or not less than the type's width, shifts every bit out. A signed
// integer keeps its sign as it moves right.
Operand LeftShift(const Arg& x, const Arg& count);
Operand RightShift(const Arg& x, const Arg& count);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_BITWISE_H_

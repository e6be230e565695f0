// Arithmetic modulo an odd prime below 2^64, element by element. Operands are uint32 or uint64, and
// broadcast. They need not be reduced; results are.

#ifndef WAVEKILN_OPS_MODULAR_H_
#define WAVEKILN_OPS_MODULAR_H_

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/modular.h"

namespace wavekiln {

Operand ModAdd(const Arg& a, const Arg& b, uint64_t modulus);
Operand ModSub(const Arg& a, const Arg& b, uint64_t modulus);
Operand ModMul(const Arg& a, const Arg& b, uint64_t modulus);
// A `b` of 0 gives 0.
Operand ModDiv(const Arg& a, const Arg& b, uint64_t modulus);
Operand ModNeg(const Arg& x, uint64_t modulus);
// The exponent is any integer, and a negative one takes the inverse. 0^0 is 1.
Operand ModPow(const Arg& base, const Arg& exponent, uint64_t modulus);
// 0 gives 0.
Operand ModInv(const Arg& x, uint64_t modulus);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_MODULAR_H_

// Exact products along the last axis; the other axes are a batch, and they broadcast. Each takes
// the shortest transform that holds the result, and a square transforms its operand once.

#ifndef WAVEKILN_OPS_PRODUCTS_H_
#define WAVEKILN_OPS_PRODUCTS_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// Polynomials of uint32 or uint64, lowest power first, that need not be reduced. The result is one
// shorter than both together, and the prime must have a transform that long.
Operand PolyMul(const Arg& a, const Arg& b, uint64_t modulus);

// The longest transform that all three of apfloat's primes have is 3 x 2^25. The shorter operand
// then has under 2^26 limbs, so a coefficient is below 2^90, and the primes' product is above 2^92.
inline constexpr int64_t kMaxProductLimbs = (int64_t{3} << 25) + 1;

// Natural numbers in uint32 limbs, least first. The result is as long as both together.
Operand BigintMul(const Arg& a, const Arg& b);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_PRODUCTS_H_

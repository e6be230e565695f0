// More functions of each element, with the names and meanings of NumPy's and SciPy's.

#ifndef WAVEKILN_OPS_SPECIAL_H_
#define WAVEKILN_OPS_SPECIAL_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

Operand Tanh(const Arg& x);
Operand Sinh(const Arg& x);
Operand Cosh(const Arg& x);
Operand Sigmoid(const Arg& x);
Operand Erf(const Arg& x);
Operand Log1p(const Arg& x);
Operand Expm1(const Arg& x);
Operand Log2(const Arg& x);
Operand Sign(const Arg& x);
Operand Isnan(const Arg& x);
Operand Atan2(const Arg& y, const Arg& x);
Operand Copysign(const Arg& size, const Arg& sign);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SPECIAL_H_

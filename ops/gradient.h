// Gradients, in reverse mode. They are nodes like any other, so they fuse, and have gradients too.

#ifndef WAVEKILN_OPS_GRADIENT_H_
#define WAVEKILN_OPS_GRADIENT_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// The gradient of the real scalar y with respect to x, which is any node that y was computed from.
// It has x's type. That of a complex x is dy/dRe(x) + i dy/dIm(x), as in PyTorch.
Operand Grad(const Arg& y, const Arg& x);
// The same for any floating y: the gradient of the sum of Re(conj(cotangent) y).
Operand Vjp(const Arg& y, const Arg& x, const Arg& cotangent);
// x itself, which gradients take for a constant.
Operand StopGradient(const Arg& x);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_GRADIENT_H_

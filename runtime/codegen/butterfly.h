// Small DFTs, unrolled in registers.
#ifndef WAVEKILN_RUNTIME_CODEGEN_BUTTERFLY_H_
#define WAVEKILN_RUNTIME_CODEGEN_BUTTERFLY_H_

#include <string>

#include "wavekiln/graph/dtype.h"

namespace wavekiln {

// void dft<radix>(inout Complex x[radix]): forward, in natural order, with literal constants of the
// real type `part`.
std::string ButterflySource(int radix, DType part);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_BUTTERFLY_H_

// Data that is part of a graph.
#ifndef WAVEKILN_OPS_CONSTANT_H_
#define WAVEKILN_OPS_CONSTANT_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

Operand Constant(Graph& graph, const Tensor& value, SourceLocation location = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_CONSTANT_H_

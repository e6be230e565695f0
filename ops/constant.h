// Data that is part of a graph.
#ifndef WAVEKILN_OPS_CONSTANT_H_
#define WAVEKILN_OPS_CONSTANT_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

Operand Constant(Graph& graph, const Tensor& value, SourceLocation location = {});

// One value throughout. A complex one is a vector of its two parts.
Operand Set(Graph& graph, const TensorType& type, const Attr& value, SourceLocation location = {});
Operand Zero(Graph& graph, const TensorType& type, SourceLocation location = {});
Operand Arange(Graph& graph, int64_t stop, DType dtype = DType::kInt64,
               SourceLocation location = {});
Operand Copy(const Arg& x);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_CONSTANT_H_

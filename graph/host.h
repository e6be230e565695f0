// What can be done with a Graph on the host alone, with no device.
#ifndef WAVEKILN_GRAPH_HOST_H_
#define WAVEKILN_GRAPH_HOST_H_

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/signature.h"

namespace wavekiln {

// Checks the graph, and gives the types of its inputs and outputs.
absl::StatusOr<Signature> Infer(const Graph& graph, const Bindings& bindings = {});

// Runs the graph in double precision, and integers exactly. This is a slow reference to check a
// device against. The types of `inputs` are added to the bindings.
absl::StatusOr<TensorMap> Evaluate(const Graph& graph, const TensorMap& inputs,
                                   Bindings bindings = {});

// Seeded data to check or time with. Floats are in (-1, 1), and integers take any bits.
Tensor Noise(const TensorType& type, int seed = 1);

// |got - want| / |want| in the L2 norm, for tensors of one shape. It is infinite if NaNs or
// infinities do not match, or if two tensors of one integer type differ at all.
double RelativeError(const Tensor& got, const Tensor& want);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_HOST_H_

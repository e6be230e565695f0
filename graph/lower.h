// Graph -> Program.
#ifndef WAVEKILN_GRAPH_LOWER_H_
#define WAVEKILN_GRAPH_LOWER_H_

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/program.h"

namespace wavekiln {

// Binds what is open, and expands the nodes that the outputs need. No pass has run on the result.
absl::StatusOr<Program> Lower(const Graph& graph, const Bindings& bindings);

// The type of one node, whether an output needs it or not.
absl::StatusOr<TensorType> TypeOfNode(const Graph& graph, int node, const Bindings& bindings);

// Expands a graph with one output as part of an op, whose inputs take the place of its own. Plans
// and messages name the op's node for all of it, unless it `keeps_names`.
absl::StatusOr<Value> LowerInPlace(const Graph& graph, const OpCall& call, const Attrs& params,
                                   bool keeps_names = false);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_LOWER_H_

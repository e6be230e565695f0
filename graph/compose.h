// Ops that are made of other ops. Both kinds are expanded in place, so they fuse like any other.

#ifndef WAVEKILN_GRAPH_COMPOSE_H_
#define WAVEKILN_GRAPH_COMPOSE_H_

#include <functional>
#include <string>
#include <vector>

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/shape.h"

namespace wavekiln {

// The op that computes the one output of `body`. Its inputs are the body's, in their order, and its
// attributes are the body's parameters. If `rate` is left out and the outer graph is given one, it
// is the rate of the samples that go in. A graph that uses the op is saved with it.
OpDef Subgraph(std::string name, Graph body);

// One use of a custom op, at the time that its graph is compiled.
struct CustomCall {
  Graph& graph;  // A scratch graph to build in.
  std::vector<Operand> inputs;
  std::vector<TensorType> types;
  const Attrs& attrs;  // They have passed their checks, and include the defaults.
};
using CustomExpansion = std::function<absl::StatusOr<Operand>(const CustomCall&)>;

// An op written in C++, which may look at types and refuse them. A file holds only its name, so
// load that with a table which has it: see OpTable::With.
OpDef CustomOp(std::string name, std::string doc, std::vector<std::string> inputs,
               std::vector<AttrDef> attrs, CustomExpansion expansion);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_COMPOSE_H_

// Ops that are made of other ops. They are expanded in place, so they fuse like any other.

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

// The op that runs `step` along an axis, with feedback. Its inputs are the step's, in their order:
//
// - One that an output of the step is named after is a state. The op is given its first value, and
//   that output is its next.
// - One that is listed in `fixed` is the same at each step.
// - Any other is a stream, of which each step gets one slice.
//
// Its attributes are the step's parameters, and `axis`, `result`, `last`, `reverse` and `length`;
// see docs/loops.md. Nodes that differ only in `result` or `last` share their work.
OpDef Loop(std::string name, Graph step, std::vector<std::string> fixed = {});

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

#include "wavekiln/graph/compose.h"

#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Compose) {
  Graph body;
  body.Output("y", body.Input({"x"}) * body.Parameter("gain", 2));
  const OpDef& amplify = graph.Keep(Subgraph("amplify", std::move(body)));
  Expect(graph.Apply(amplify, {x}, {{"gain", 3}}), {3, -6, 9, 12});

  const CustomExpansion expansion = [](const CustomCall& call) -> absl::StatusOr<Operand> {
    return call.inputs[0] +
           Arange(call.graph, call.types[0].shape[0]) * Arg(call.attrs.at("slope"));
  };
  const OpDef& tilt = graph.Keep(
      CustomOp("tilt", "Adds a ramp.", {"x"}, {{"slope", AttrKind::kNumber, "", 1}}, expansion));
  Expect(graph.Apply(tilt, {x}), {1, -1, 5, 7});
}

}  // namespace wavekiln::released

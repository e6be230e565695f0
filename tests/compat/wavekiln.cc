#include "wavekiln/wavekiln.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Umbrella) {
  Graph graph;
  graph.Output("y", Abs2(Rfft(graph.Input("x", DType::kFloat32, {4}) * Hann(graph, 4))));
  ExpectNear(Must(Must(Compile(graph, device)).Run({{"x", Must(stream.Download(x))}})).at("y"),
             {16, 18, 4});
}

}  // namespace wavekiln::released

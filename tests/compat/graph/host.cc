#include "wavekiln/graph/host.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Host) {
  const Graph graph = Negation();
  const Tensor x = Noise({DType::kFloat32, {4}}, 2);
  EXPECT_EQ(Must(Infer(graph, {.sizes = {{"n", 4}}})).outputs.at("y"), x.type());
  EXPECT_DOUBLE_EQ(RelativeError(Must(Evaluate(graph, {{"x", x}})).at("y"), x), 2);
}

}  // namespace wavekiln::released

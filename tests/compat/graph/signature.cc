#include "wavekiln/graph/signature.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Signature) {
  const Sizes sizes = {{"n", 2}};
  const Signature signature = Must(
      Infer(Negation(), Bindings{.sizes = sizes, .inputs = {}, .params = {}, .outputs = {"y"}}));
  EXPECT_EQ(signature.inputs.at("x"), signature.outputs.at("y"));
  EXPECT_TRUE(signature.unused_inputs.empty());
  EXPECT_TRUE(signature.Check(signature.inputs).ok());
  EXPECT_FALSE(signature.Check(TensorMap{{"x", Tensor()}}).ok());
}

}  // namespace wavekiln::released

#include "wavekiln/tools/import/model.h"

#include <fstream>

#include "wavekiln/graph/graph_file.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Model) {
  // A GraphDef in which y is the Neg of a Placeholder, x.
  const std::string bytes =
      "\n\x1d\n\x01x\x12\x0bPlaceholder*\x0b\n\x05"
      "dtype\x12\x02"
      "0\x01\n\x0b\n\x01y\x12\x03Neg\x1a\x01x";
  const TemporaryFile file("neg.pb");
  std::ofstream(file.path, std::ios::binary) << bytes;
  EXPECT_TRUE(Model::IsModel(file.path));
  const TensorMap inputs = {{"x", Tensor(std::vector<float>{1, -2})}};
  ExpectNear(Must(Evaluate(Must(Model::Load(file.path)).AsGraph(), inputs)).at("y"), {-1, 2});
  const Graph plain =
      Must(Must(Model::Parse(bytes, "neg.pb")).Convert(TypesOf(inputs), Model::Sources()));
  EXPECT_TRUE(GraphToJson(plain).ok());
  ExpectNear(Must(Evaluate(plain, inputs)).at("y"), {-1, 2});
  EXPECT_NE(Model::Reference().find("`Neg`"), std::string::npos);
}

}  // namespace wavekiln::released

#include "wavekiln/graph/graph_file.h"

#include "wavekiln/ops/standard.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, GraphFile) {
  const std::string text = R"({"wavekiln": 1, "outputs": {"y": "y"},
      "nodes": [{"name": "y", "op": "arange", "attrs": {"stop": 3}}]})";
  const TemporaryFile file("graph.json");
  Must(SaveGraph(Must(ParseGraph(text, StandardOps())), file.path));
  const std::string saved = Must(GraphToJson(Must(LoadGraph(file.path, StandardOps()))));
  ExpectNear(Must(Evaluate(Must(ParseGraph(saved, StandardOps(), "saved")), {})).at("y"),
             {0, 1, 2});
  EXPECT_EQ(Must(ParseAttr("[1, 2]")), Attr(std::vector{1, 2}));
  EXPECT_TRUE(kGraphFormat >= 1 && kMaxNodes >= 100000 && kMaxGraphBytes >= 1 << 30);
}

}  // namespace wavekiln::released

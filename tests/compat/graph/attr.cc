#include "wavekiln/graph/attr.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Attr) {
  const Attr list = std::vector{1, 2};
  EXPECT_EQ(list.get<Attr::List>()->at(1).AsInteger(), 2);
  EXPECT_EQ(list.ToString(), "[1, 2]");
  EXPECT_EQ(Attr(0.5).AsNumber(), 0.5);
  EXPECT_EQ(Attr(DType::kInt8), Attr("int8"));
  EXPECT_EQ(*Attr(UINT64_MAX).get<uint64_t>(), UINT64_MAX);
  const Attrs attrs = {{"size", Param{.name = "n"}}, {"on", true}, {"values", Tensor()}};
  EXPECT_TRUE(attrs.at("size").HasParam());
}

}  // namespace wavekiln::released

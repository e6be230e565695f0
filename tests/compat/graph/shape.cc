#include "wavekiln/graph/shape.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Shape) {
  const TensorType type = {.dtype = DType::kInt16, .shape = Must(BroadcastShapes({4, 1}, {8}))};
  EXPECT_EQ(ToString(type), "int16[4, 8]");
  EXPECT_EQ(ToString(type.shape), "[4, 8]");
  EXPECT_TRUE(type.rank() == 2 && type.elements() == Elements({32}) && type.bytes() == 64);
  EXPECT_TRUE(CheckShape({kMaxElements}).ok() && !CheckShape(Shape(kMaxRank + 1)).ok());
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(CeilDiv(7, 2), 4);
}

}  // namespace wavekiln::released

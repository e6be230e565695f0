#include "wavekiln/graph/tensor.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Tensor) {
  const Tensor x = Must(Tensor::From<float>({1, 2, 3, 4}, {2, 2}));
  EXPECT_TRUE(x.dtype() == DType::kFloat32 && x.shape() == Shape({2, 2}) && x.elements() == 4);
  EXPECT_EQ(Must(x.As({DType::kComplex64, {2}})).ComplexAt(1), std::complex(3.0, 4.0));
  Tensor copy = x;
  copy.mutable_values<float>()[0] = 5;
  EXPECT_EQ(x.values<float>()[0], 1);
  std::ranges::fill(copy.mutable_bytes(), std::byte{0});
  EXPECT_TRUE(copy == Tensor(x.type()));
  EXPECT_TRUE(Tensor().bytes().empty());
  EXPECT_EQ(TypesOf(TensorMap{{"x", x}}), (TypeMap{{"x", x.type()}}));
}

}  // namespace wavekiln::released

#include "wavekiln/graph/modular.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, HostModular) {
  EXPECT_EQ(MulMod(UINT64_MAX, UINT64_MAX, 10), 5);
  EXPECT_EQ(PowMod(2, 10, 1000), 24);
  EXPECT_FALSE(IsPrime(91));
  const PrimeField field = Must(PrimeField::Create(97));
  EXPECT_EQ(field.modulus(), 97);
  EXPECT_EQ(field.Inverse(2), 49);
  EXPECT_EQ(field.PrimitiveRoot(), 5);
  EXPECT_EQ(field.OrderOf(Must(field.RootOfUnity(8))), 8);
  EXPECT_FALSE(field.HasTransform(64));
  EXPECT_EQ(field.LongestTransform(), 96);
  EXPECT_EQ(Must(field.TransformFor(33)), 48);
}

}  // namespace wavekiln::released

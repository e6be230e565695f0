#include "wavekiln/ops/scaled.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Scaled) {
  Expect(AddSfs(i, i, {.scale_factor = -1, .rounding = "zero", .dtype = DType::kInt8}),
         {28, -12, 127, 20});
  Expect(SubSfs(i, 2, {1}), {2, -2, 49, 2});
  Expect(MulSfs(i, 1000), {7000, -3000, 32767, 5000});
  Expect(DivSfs(i, 2), {4, -2, 50, 2});
  Expect(AddProductSfs(i, i, 2), {21, -9, 300, 15});
  Expect(NormalizeSfs(i, 1, 4), {2, -1, 25, 1});
  Expect(SquareSfs(i), {49, 9, 10000, 25});
  Expect(SqrtSfs(i), {3, 0, 10, 2});
  Expect(DotProdSfs(i, i), {10083});
  Expect(AbsSfs(i), {7, 3, 100, 5});
  Expect(CbrtSfs(u), {1, 1, 1, 2});
  Expect(ExpSfs(i), {1097, 0, 32767, 148});
  Expect(LogSfs(u), {0, 1, 1, 1});
  Expect(TenLog10Sfs(u), {0, 3, 5, 6});
  Expect(Convert(x, {.dtype = DType::kUint8}), {1, 0, 3, 4});
}

}  // namespace wavekiln::released

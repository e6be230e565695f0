#include "wavekiln/graph/region.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Region) {
  const Tensor x = Must(Tensor::From<int>({1, 2, 3, 4}, {2, 2}));
  const Region whole = Region::Whole(x.shape());
  const Region shifted = whole.With(1, 1, 2);
  EXPECT_TRUE(shifted.rank() == 2 && shifted.end(1) == 3 && Hull(whole, shifted).elements() == 6);
  EXPECT_EQ(Overlap(whole, shifted), (Region{.start = {0, 1}, .shape = {2, 1}}));
  Shape runs;
  ForEachRun(Overlap(whole, shifted), whole, shifted, [&](int64_t a, int64_t b, int64_t count) {
    runs.insert(runs.end(), {a, b, count});
  });
  EXPECT_EQ(runs, (Shape{1, 0, 1, 3, 2, 1}));

  Tensor target = Transposed(x, {1, 0});
  CopyOverlap(x, whole, target, shifted);
  ExpectNear(target, {2, 3, 4, 4});
  const RegionReader read = TensorSource::Of(Reframed(x, whole, shifted)).read;
  ExpectNear(Must(read(whole)), {2, 0, 4, 0});
}

}  // namespace wavekiln::released

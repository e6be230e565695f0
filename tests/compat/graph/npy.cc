#include "wavekiln/graph/npy.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Npy) {
  const Tensor pairs = Must(Tensor::From<int16_t>({1, 2, 3, 4}, {2, 2}));
  const TemporaryFile file("pairs.npy");
  Must(WriteNpy(file.path, pairs));
  EXPECT_EQ(std::filesystem::file_size(file.path), NpyHeader(pairs.type()).size() + 8);
  ExpectNear(PairsAs(DType::kCint16, Must(ReadNpy(file.path))), {{1, 2}, {3, 4}});
  ExpectNear(Must(Must(OpenNpy(file.path)).read({{0, 1}, {2, 1}})), {2, 4});
}

}  // namespace wavekiln::released

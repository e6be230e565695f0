#include "wavekiln/ops/tiles.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, TileFamily) {
  const TileOptions options = {.size = 1, .overlap = 1, .axes = {0}};
  const Operand tiles = SplitTiles(x, options);
  Expect(tiles, {1, -2, 3, 1, -2, 3, -2, 3, 4, -2, 3, 4});
  Expect(JoinTiles(x, tiles, options), {1, -2, 3, 4});
}

}  // namespace wavekiln::released

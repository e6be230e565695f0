// Overlapping tiles, so that work on a large picture can be a batch of small ones.

#ifndef WAVEKILN_OPS_TILES_H_
#define WAVEKILN_OPS_TILES_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct TileOptions {
  int64_t size = 0;  // Of what each tile gives to the result. With 0, nothing is cut.
  int64_t overlap = 0;
  std::vector<int64_t> axes = {-2, -1};
};

// The tiles' numbers are new first axes.
Operand SplitTiles(const Arg& x, const TileOptions& options);
// The way back, for tiles that were cut from something of the shape of `like`.
Operand JoinTiles(const Arg& like, const Arg& tiles, const TileOptions& options);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_TILES_H_

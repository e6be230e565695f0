#include "wavekiln/ops/tiles.h"

#include <algorithm>

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

struct TiledAxis {
  // Tiles at the ends are moved inward, so that the true edges are theirs.
  Index StartOf(const Index& tile) const {
    return Clamp(tile * step - overlap, whole - length + 1);
  }

  int axis;
  int64_t whole;
  int64_t length;
  int64_t step;
  int64_t overlap;
};

struct TileGrid {
  std::vector<TiledAxis> axes;
  Shape shape;  // Of the tiles.
};

absl::StatusOr<TileGrid> GridOf(const OpCall& call) {
  TileGrid grid = {{}, call.input().shape()};
  if (call.Integer("size") == 0) return grid;
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  Shape counts;
  for (const int axis : axes) {
    const int64_t whole = grid.shape[axis];
    const int64_t overlap = std::min(call.Integer("overlap"), whole);
    const int64_t length = std::min(std::min(call.Integer("size"), whole) + 2 * overlap, whole);
    const int64_t step = length < whole ? call.Integer("size") : std::max<int64_t>(whole, 1);
    grid.axes.push_back({axis, whole, length, step, overlap});
    grid.shape[axis] = length;
    counts.push_back(CeilDiv(whole, step));
  }
  grid.shape.insert(grid.shape.begin(), counts.begin(), counts.end());
  WK_RETURN_IF_ERROR(CheckShape(grid.shape));
  return grid;
}

absl::StatusOr<Value> ExpandSplitTiles(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const TileGrid grid, GridOf(call));
  return Viewed(call.input(), grid.shape, [&](const Coords& at) {
    Coords index(at.begin() + std::ssize(grid.axes), at.end());
    for (size_t i = 0; const TiledAxis& tiled : grid.axes)
      index[tiled.axis] = index[tiled.axis] + tiled.StartOf(at[i++]);
    return index;
  });
}

absl::StatusOr<Value> ExpandJoinTiles(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const TileGrid grid, GridOf(call));
  const Value tiles = call.input(1);
  if (grid.axes.empty()) return tiles;
  const int64_t added = std::ssize(grid.axes);
  Shape shape = tiles.shape();
  const auto fits = [&](const TiledAxis& tiled) {
    return std::exchange(shape[added + tiled.axis], tiled.whole) == tiled.length;
  };
  if (shape.size() != grid.shape.size() ||
      !std::equal(shape.begin(), shape.begin() + added, grid.shape.begin()) ||
      !std::ranges::all_of(grid.axes, fits))
    return Invalid("the tiles of ", ToString(call.input().shape()), " are ", ToString(grid.shape),
                   ", not ", ToString(tiles.shape()));
  return Viewed(tiles, {shape.begin() + added, shape.end()}, [&](Coords at) {
    Coords numbers;
    for (const TiledAxis& tiled : grid.axes) {
      numbers.push_back(at[tiled.axis] / tiled.step);
      at[tiled.axis] = Clamp(at[tiled.axis] - tiled.StartOf(numbers.back()), tiled.length);
    }
    at.insert(at.begin(), numbers.begin(), numbers.end());
    return at;
  });
}

Attrs TileAttrs(const TileOptions& options) {
  return {{"size", options.size}, {"overlap", options.overlap}, {"axes", options.axes}};
}

}  // namespace

std::vector<OpDef> TileOps() {
  const std::vector<AttrDef> attrs = {
      Required({"size", AttrKind::kSize,
                "What each tile gives to the result, on each axis. With 0, nothing is cut."}),
      {"overlap", AttrKind::kSize, "How much more it holds on each side.", 0},
      {"axes", AttrKind::kIntegers, "The axes to cut.", std::vector<int64_t>{-2, -1}}};
  return {{"split_tiles",
           "Overlapping tiles of one shape, which all lie inside x. Their numbers are new first "
           "axes, one for each that is cut.",
           {"x"},
           attrs,
           ExpandSplitTiles},
          {"join_tiles",
           "Puts together the middles of tiles that split_tiles cut from something of the shape of "
           "like, with the same attributes.",
           {"like", "tiles"},
           attrs,
           ExpandJoinTiles}};
}

Operand SplitTiles(const Arg& x, const TileOptions& options) {
  return Build("split_tiles", {x}, TileAttrs(options));
}
Operand JoinTiles(const Arg& like, const Arg& tiles, const TileOptions& options) {
  return Build("join_tiles", {like, tiles}, TileAttrs(options));
}

}  // namespace wavekiln

// How a reduction whose terms read the same elements again, as a filter's and a matrix product's
// do, is spread over threads. A workgroup takes a tile of results, and a stage of their terms at a
// time. It computes each element that those need once, into shared memory.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_TILE_GEOMETRY_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_TILE_GEOMETRY_H_

#include <array>
#include <string>
#include <vector>

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

struct TileGeometry {
  // An axis of the roots. A thread's parts are neighbours, unless it has a period.
  struct Side {
    int64_t extent() const { return int64_t{threads} * parts; }
    // Where a thread's part is in the tile.
    template <typename T>
    T Place(const T& thread, int part) const {
      return period > 1 ? thread + part * threads : thread * parts + part;
    }

    int axis = -1;  // None, for a second side that is not used.
    int64_t period = 1;
    int threads = 1;  // A multiple of the period.
    int parts = 1;
  };

  // An element that the terms read, at `origin` + `local`.
  struct Operand {
    ValueId value;
    int line;  // Of the term.
    // In the roots' axes, where a side's counts tiles, and in kTermVariable, which counts stages.
    Coords origin = {};
    // In variables 0 to 2: the places on the two sides, and in the stage. They lie within `box`.
    Coords local = {};
    Shape box = {};
    bool is_staged = false;  // If not, too few threads share it, and each reads it for itself.
  };

  int threads() const { return sides[0].threads * sides[1].threads; }
  int parts() const { return sides[0].parts * sides[1].parts; }
  std::string Describe() const;

  std::array<Side, 2> sides;
  int64_t stage_terms;
  int unrolled = 1;  // Terms.
  std::vector<Operand> operands = {};
  Shape grid = {};  // The roots' shape, in tiles.
  int64_t stages = 1;
  int64_t chunk = 1;  // Stages for one workgroup. If that is not all, it leaves partial totals.
  int shared_bytes = 0;
  int64_t loop_iterations = 0;
};

// The cheapest first. None, if tiles would save nothing.
std::vector<TileGeometry> PlanTiles(const KernelJob& job);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_TILE_GEOMETRY_H_

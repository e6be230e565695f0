// A row kernel as it is to run: its transforms, the tile codes around them, and how rows share a
// tile.

#ifndef WAVEKILN_RUNTIME_CPU_ROW_CODE_H_
#define WAVEKILN_RUNTIME_CPU_ROW_CODE_H_

#include <optional>
#include <string>
#include <vector>

#include "wavekiln/runtime/cpu/folds.h"
#include "wavekiln/runtime/cpu/row_fft.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {

struct RowCode {
  // The kernel's own memories: the two planes of the latest bins, and then the totals of the means.
  static constexpr int kBinsMemory = 0;
  static constexpr int kMeansMemory = 2;
  // Tiles of rows that one task adds up.
  static constexpr int64_t kTilesPerChunk = 32;

  struct Link {
    RowFft fft;
    TileCode load = {};
  };

  bool accumulates = false;
  int64_t row_count = 0;
  int64_t period = 0;       // As in Kernel::Rows.
  int64_t last_size = 0;    // Of the roots.
  std::vector<Link> links;  // In the order in which they run.
  int64_t longest = 0;      // Of their samples and bins.
  int lanes = 1;            // With 1, rows are lone.
  int rows_per_task = 1;
  // A lone row's transform reads and writes memory itself, if nothing is fused on that side.
  std::optional<PlainAccess> source;
  std::optional<PlainAccess> target;
  std::optional<int> row_variable;
  Tiling items;  // Of one row, along the steps alone.
  std::optional<TiledFold> means;
  std::optional<TileCode> keep;  // Of the last link, if it is a pass of its own.
  std::optional<TiledFold> fold;
  TileCode store;
  Partials partials;
  double cost = 0;
  std::string description;
};

RowCode CompileRows(const KernelJob& job, Frame& frame);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_ROW_CODE_H_

// Folds over tiles. Totals are merged in a fixed tree.

#ifndef WAVEKILN_RUNTIME_CPU_FOLDS_H_
#define WAVEKILN_RUNTIME_CPU_FOLDS_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/cpu/dots.h"

namespace wavekiln::cpu {

struct TiledFold {
  TiledFold(Frame& frame, const FoldCode& code, const TileBuilder::BinReader& bins = {});

  // For each term.
  double cost() const {
    return dot ? 0.5 * static_cast<double>(term.results.size()) : term.cost + combine.cost;
  }

  int variable;
  int64_t terms;
  TileCode term;  // The identity, past a ragged fold's count.
  TileCode combine;
  std::vector<TileCode::Op> fieldwise;  // The same, if it needs no interpreting.
  std::optional<TileCode> count = {};
  std::optional<Dot> dot = {};
  // The terms in a tile, along its steps. With 1, the steps are left to the results.
  int abreast = 1;
};

// For one thread.
class Folder {
 public:
  // Tiles, with the terms that they have abreast, have at most `capacity` elements.
  Folder(const TiledFold& fold, Machine& machine, int capacity);

  // The totals of the terms from `first` to `end`, for the results that the machine's variables
  // stand at. They are valid until the next call.
  Fields Fold(Tile results, int64_t first, int64_t end);

  // Merges `more` into `totals`.
  void Merge(const Fields& totals, const Fields& more, int64_t count);
  // Merges rows of `width` totals into the first.
  void MergeRows(const Fields& totals, int64_t rows, int64_t width);

 private:
  void MergeFields(const Fields& totals, const Fields& more, int64_t offset, int64_t count) const;
  // Each takes some terms from `first` on, and gives how many.
  int64_t TakeBlock(Tile results, int64_t first, int64_t end, const Fields& totals, int64_t& rows);
  int64_t TakeDot(Tile results, int64_t first, int64_t end, const Fields& totals);

  const TiledFold& fold_;
  Machine& machine_;
  const int capacity_;
  const Fields terms_;
  // Totals of blocks. Two of the same weight are merged at once.
  std::vector<Fields> stack_;
  int32_t* counts_;
  Varies counts_vary_ = Varies::kNot;
};

// The totals of the chunks that a long fold is cut into, in a buffer of the plan.
class Partials {
 public:
  Partials() = default;
  // There are `groups` of `chunks` rows, of up to `width` totals.
  Partials(Frame& frame, const TiledFold& fold, int64_t groups, int64_t chunks, int64_t width);

  int64_t chunks() const { return chunks_; }
  // Its rows have no gaps, whatever their width.
  Fields Of(int64_t group, Machine& machine) const;

 private:
  int memory_ = 0;
  int64_t chunks_ = 1;
  int64_t group_size_ = 0;
  std::vector<std::pair<int64_t, int>> fields_;  // Their offsets and sizes.
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_FOLDS_H_

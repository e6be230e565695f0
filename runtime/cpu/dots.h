// Sums of products of two loads, as in a FIR filter, a resampler, `matmul` or mel bands; and sums
// of one. They have a loop that keeps its sums in registers.

#ifndef WAVEKILN_RUNTIME_CPU_DOTS_H_
#define WAVEKILN_RUNTIME_CPU_DOTS_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {

class Dot {
 public:
  // The most terms of one call.
  static constexpr int kMostTerms = 1024;

  // If the fold is such a sum, real or complex. `lookups` is its term without the results.
  static std::optional<Dot> Find(const TileCode& term, const TileCode& combine, TileCode lookups,
                                 int variable);

  // Gives the tiling lanes along which one factor stays the same, if there are any, and if the
  // other then lies well or is worth rearranging. Else it may have the vectors run along the terms.
  bool ChooseTile(Tiling& tiling, int64_t terms, int capacity, int vector_bytes) const;

  // These are about the tile that the machine's variables stand at. The first says whether all
  // guards hold there, and both factors move with the term by a stride.
  bool IsStraight(Machine& machine, Tile tile, int64_t first, int terms) const;
  // False, with nothing done, if the loop cannot take it. `counts` are as in DotJob.
  bool Run(Machine& machine, Tile tile, int64_t first, int terms, const int32_t* counts,
           const Fields& totals) const;

 private:
  // Of one part of each factor.
  struct Product {
    int result;
    std::array<int, 2> parts;
    bool adds;
    int sign;
  };
  // The wide factor as the loop reads it.
  struct Window {
    std::array<const void*, 2> planes;
    Pattern at;
    const int32_t* places = nullptr;
  };

  using Loaded = std::optional<std::pair<PlainAccess, int>>;

  bool AddProduct(const Loaded& first, const Loaded& second, Product product);
  std::optional<std::array<Pattern, 2>> Locate(Machine& machine, Tile tile, int64_t first,
                                               PatternFinder::Terms terms) const;
  // Whether both factors run through memory with the term. The terms then fill the vectors.
  bool IsInner(int64_t terms) const;
  void AddUpAlong(Machine& machine, const std::array<Pattern, 2>& at, int lanes, int terms,
                  const Fields& totals) const;
  void AddUp(Machine& machine, DotJob job, int wide, const Fields& totals) const;
  // Nothing, if each step needs one of its own.
  std::optional<Window> WindowFor(Machine& machine, const DotJob& job, int parts) const;

  DType part_ = {};
  int variable_ = 0;
  TileCode lookups_;
  std::vector<PlainAccess> factors_;
  std::vector<Product> products_;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_DOTS_H_

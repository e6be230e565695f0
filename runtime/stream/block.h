// The small Program that computes one patch of a pass. Patches away from the ends all give the
// same.

#ifndef WAVEKILN_RUNTIME_STREAM_BLOCK_H_
#define WAVEKILN_RUNTIME_STREAM_BLOCK_H_

#include "wavekiln/runtime/stream/sway.h"

namespace wavekiln {

struct Block {
  // A region of a given value. With padding, it may pass the value's end.
  struct Read {
    ValueId value;
    Region region;
  };

  // The names of its outputs, beside those in `carries`.
  static std::string StoredName(size_t i);
  static std::string TotalName(size_t fold, size_t field);
  static std::vector<Tensor> TotalsIn(const TensorMap& outputs, size_t fold);

  // For a steady block: has it serve the patch with those needs.
  void MoveTo(const Needs& needs);

  Program program;
  // Its inputs, by name: what is read, what the host has made, and scans' totals from the last
  // patch.
  std::map<std::string, Read> reads = {};
  TensorMap tables = {};
  std::map<std::string, std::string> seeds = {};    // Those outputs' keys.
  std::map<std::string, std::string> carries = {};  // Outputs, and their keys.
  std::map<std::string, TableMaker> makers = {};    // Of the tables that follow the patch.
};

Block CutBlock(const Program& program, const Pass& pass, const Region& patch, const Needs& needs);

// The one block that serves all the patches that `motions` are of, given the needs of one of them.
// Nothing, if they differ by more than tables can hold.
std::optional<Block> CutSteadyBlock(const Program& program, const Pass& pass,
                                    const Motions& motions, const Needs& needs);

// `endless` is the same graph as `actual` for a longer recording, node for node, and the patch may
// pass the actual end. What depends on the length is put in tables, so the block's program serves
// every length. Nothing, if the graph depends on it in another way.
std::optional<Block> CutPaddedBlock(const Program& endless, const Program& actual, const Pass& pass,
                                    const Region& patch, const Needs& needs);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_BLOCK_H_

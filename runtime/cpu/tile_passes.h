// What is done to a tile code once all its ops are there.

#ifndef WAVEKILN_RUNTIME_CPU_TILE_PASSES_H_
#define WAVEKILN_RUNTIME_CPU_TILE_PASSES_H_

#include "wavekiln/runtime/cpu/tile_code.h"

namespace wavekiln::cpu {

// Keeps only what the results, the stores and the lookups need, in as few ops as it can.
void Simplify(TileCode& code);

// Gives the number of slots.
int PlaceRegisters(TileCode& code);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_TILE_PASSES_H_

// Rewrites each FFT into batches of rows that fit a tile.

#ifndef WAVEKILN_RUNTIME_CPU_ROUTING_H_
#define WAVEKILN_RUNTIME_CPU_ROUTING_H_

#include "wavekiln/graph/program.h"
#include "wavekiln/runtime/device_limits.h"

namespace wavekiln::cpu {

Program RouteFfts(const Program& program, const DeviceLimits& limits);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_ROUTING_H_

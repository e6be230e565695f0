// Between a pass of an endless recording, and the same pass of one that has ended.

#ifndef WAVEKILN_RUNTIME_STREAM_ENDLESS_H_
#define WAVEKILN_RUNTIME_STREAM_ENDLESS_H_

#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {

// A first pass of `endless`, in the program of another length. Just its inputs are given.
std::optional<Pass> Translated(const Pass& pass, const Program& endless, const Program& program);

// Whether that patch is the same in both, and those after it need nothing that the endless pass
// would have dropped by then.
bool HoldsForLength(const Program& endless, const Pass& pass, const Program& program,
                    int64_t number);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_ENDLESS_H_

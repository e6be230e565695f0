// Groups a Program's nodes into kernels, so that few values make a trip through device memory.
#ifndef WAVEKILN_RUNTIME_FUSE_FUSION_H_
#define WAVEKILN_RUNTIME_FUSE_FUSION_H_

#include <set>

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln {

// A value gets memory if it is a result, if a library reads or writes it, if it costs real work and
// is read more than once, or if its readers' kernels have no room for it. Without `fuse`, all but
// views get memory. The program's FFTs must have been routed, and it must have no dead nodes.
// `strided` are results that a library could not store.
Fusion Fuse(const Program& program, const Target& target, bool fuse,
            const std::set<ValueId>& strided);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_FUSION_H_

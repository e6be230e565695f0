// Frameworks spell framing and slicing as a gather. Those become views, which fuse and stream.

#ifndef WAVEKILN_TOOLS_IMPORT_GATHER_H_
#define WAVEKILN_TOOLS_IMPORT_GATHER_H_

#include "wavekiln/tools/import/sketch.h"

namespace wavekiln::foreign {

// As numpy.take.
Sym Gather(Sym data, Sym indices, int64_t axis);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_GATHER_H_

// Complex numbers that are spelled as a last axis of two reals.
//
// Such an axis is made by joining two halves. Whatever takes it apart again looks back for them, so
// that the joined tensor is seldom part of the graph, and maps stay next to their FFTs.

#ifndef WAVEKILN_TOOLS_IMPORT_PAIRS_H_
#define WAVEKILN_TOOLS_IMPORT_PAIRS_H_

#include <array>

#include "wavekiln/tools/import/sketch.h"

namespace wavekiln::foreign {

// Each has a last axis of 1.
using Halves = std::array<Sym, 2>;
// Nothing, unless x has a last axis of 2 that comes from joining.
std::optional<Halves> FindHalves(Sym x);

// A last axis of 1 holds a real number, and one of 2 a complex one.
Sym FromParts(Sym x);
Sym ToParts(Sym z);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_PAIRS_H_

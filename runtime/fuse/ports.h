// Fits a program to the Placement of its inputs and outputs.

#ifndef WAVEKILN_RUNTIME_FUSE_PORTS_H_
#define WAVEKILN_RUNTIME_FUSE_PORTS_H_

#include <set>

#include "wavekiln/runtime/fuse/kernel.h"

namespace wavekiln {

absl::Status CheckPlacement(const Placement& placement, const Signature& signature);

// Makes each input that is not dense a view of its flat extent.
Program ViewInputs(const Program& program, const Placement& placement);

// The values that outputs which are not dense are reshapes of.
std::set<ValueId> StridedResults(const Program& program, const Placement& placement);

// Has each output stored at its layout. One that could overwrite an input before it is read goes to
// scratch instead, and a last kernel copies it.
void PlaceOutputs(const Placement& placement, Program& program, Fusion& fusion);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_PORTS_H_

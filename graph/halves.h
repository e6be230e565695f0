// float16 and bfloat16, of which neither expansions nor back ends need to know.

#ifndef WAVEKILN_GRAPH_HALVES_H_
#define WAVEKILN_GRAPH_HALVES_H_

#include "wavekiln/graph/op.h"
#include "wavekiln/graph/op_call.h"

namespace wavekiln {

// The op's expansion, as OpDef::halves says. An attribute that names a half gives that type.
absl::StatusOr<Value> ExpandInFloat32(const OpDef& op, const OpCall& call);

// Each half is a uint16, and is converted by integer arithmetic, which rounds alike on every
// device. The signature changes too.
Program WithHalvesAsBits(Program program);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_HALVES_H_

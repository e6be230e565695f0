// Checks the rules that program.h states.
#ifndef WAVEKILN_GRAPH_VERIFY_H_
#define WAVEKILN_GRAPH_VERIFY_H_

#include "absl/status/status.h"
#include "wavekiln/graph/program.h"

namespace wavekiln {

// A failure is a bug in an expansion or a pass, never the user's mistake.
absl::Status Verify(const Program& program);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_VERIFY_H_

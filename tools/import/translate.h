// From a foreign network to standard ops.

#ifndef WAVEKILN_TOOLS_IMPORT_TRANSLATE_H_
#define WAVEKILN_TOOLS_IMPORT_TRANSLATE_H_

#include "wavekiln/graph/region.h"
#include "wavekiln/tools/import/network.h"

namespace wavekiln::foreign {

// Lists all that the outputs need and that is not supported.
absl::Status CheckOps(const Network& network);

struct TypedOperand {
  Operand operand;
  TensorType type;
};

// Appends what computes the outputs to the graph that has these inputs.
absl::StatusOr<std::vector<Operand>> Translate(const Network& network,
                                               const std::vector<Network::Output>& outputs,
                                               Graph& graph,
                                               const std::map<std::string, TypedOperand>& inputs,
                                               const std::map<std::string, TensorSource>& fixed);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_TRANSLATE_H_

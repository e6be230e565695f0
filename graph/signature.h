// What is open in a Graph, how it is settled, and the types that result.
#ifndef WAVEKILN_GRAPH_SIGNATURE_H_
#define WAVEKILN_GRAPH_SIGNATURE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "wavekiln/graph/attr.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

using Sizes = std::map<std::string, int64_t>;

struct Bindings {
  // Values for open sizes.
  Sizes sizes = {};
  // The types of the data, as from TypesOf. They bind open sizes too, and they are needed for
  // inputs that leave their dtype or shape open.
  TypeMap inputs = {};
  // Values for parameters, in place of their defaults.
  Attrs params = {};
  // The outputs to compute, if not all.
  std::vector<std::string> outputs = {};
};

struct Signature {
  TypeMap inputs;
  TypeMap outputs;
  // Inputs that no output needs. They may be given or left out.
  std::set<std::string> unused_inputs;

  // Refuses data that is missing, unknown or of another type.
  absl::Status Check(const TypeMap& given) const;
  absl::Status Check(const TensorMap& given) const { return Check(TypesOf(given)); }
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_SIGNATURE_H_

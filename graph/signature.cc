#include "wavekiln/graph/signature.h"

#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

absl::Status Signature::Check(const TypeMap& given) const {
  for (const auto& [name, type] : given) {
    if (unused_inputs.contains(name)) continue;
    const auto expected = inputs.find(name);
    if (expected == inputs.end()) return UnknownName("input", name, KeysOf(inputs));
    if (type != expected->second) {
      return Invalid("input '", name, "' was compiled as ", ToString(expected->second),
                     ", but the data is ", ToString(type));
    }
  }
  for (const auto& [name, type] : inputs) {
    if (!given.contains(name)) return Invalid("input '", name, "' is missing");
  }
  return absl::OkStatus();
}

}  // namespace wavekiln

#include "wavekiln/runtime/stream/pattern.h"

#include <map>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/driver.h"

namespace wavekiln {
namespace {

absl::Status Differs(const Program& program, ValueId id) {
  return Invalid(program.OriginOf(id).description, " works in another way at some lengths");
}

}  // namespace

absl::StatusOr<Program> EndlessPattern::Align(const Program& actual) const {
  const NodeKeys own_keys(endless);
  std::map<std::string, ValueId> unmatched;
  for (ValueId id = 0; id < endless.size(); ++id) unmatched.emplace(own_keys.Of(id), id);

  const NodeKeys keys(actual);
  Program aligned = {endless.nodes, actual.origins, actual.signature, actual.outputs,
                     actual.checks};
  std::vector<ValueId> places;
  for (ValueId id = 0; id < actual.size(); ++id) {
    const auto match = unmatched.extract(keys.Of(id));
    if (match.empty()) return Differs(actual, id);
    const Program::Node& own = endless[places.emplace_back(match.mapped())];
    Program::Node& node = aligned.nodes[places.back()] = actual[id];
    for (ValueId& input : node.inputs) input = places[input];
    if (node.inputs != own.inputs || node.type.dtype != own.type.dtype ||
        node.type.rank() != own.type.rank())
      return Differs(actual, id);
  }
  if (!unmatched.empty()) return Differs(endless, unmatched.begin()->second);
  for (auto* list : {&aligned.outputs, &aligned.checks}) {
    for (Program::Named& result : *list) result.value = places[result.value];
  }
  if (ResultsOf(aligned) != ResultsOf(endless))
    return Invalid("its outputs change with the length");

  // The values of a pass must still have one shape.
  for (const Pass& pass : passes) {
    std::vector<ValueId> swept = pass.stored;
    for (const ValueId fold : pass.folds) swept.push_back(aligned[fold].inputs[0]);
    for (const ValueId id : swept) {
      if (aligned[id].type.shape != DomainIn(aligned, pass)) return Differs(aligned, id);
    }
  }
  return aligned;
}

}  // namespace wavekiln

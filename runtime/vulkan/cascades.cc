#include "wavekiln/runtime/vulkan/cascades.h"

#include <algorithm>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/vulkan/geometry/cascade_geometry.h"

namespace wavekiln::vulkan {
namespace {

Value InGroups(const Values& inputs, const prim::Cascade& cascade) {
  Value x = inputs[0];
  const int last = x.rank() - 1;
  const int64_t sections = inputs[1].size(0);
  Values states;
  for (int64_t first = 0; first < sections; first += kMostSections) {
    const int64_t count = std::min(kMostSections, sections - first);
    Values operands = {x, Sliced(inputs[1], 0, first, count)};
    if (inputs.size() > 2) operands.push_back(Sliced(inputs[2], last, 2 * first, 2 * count));
    TensorType type = x.type();
    type.shape.back() = 2 * count;
    if (cascade.gives_states) states.push_back(x.builder().Add(cascade, operands, type));
    x = x.builder().Add(prim::Cascade(), operands, x.type());
  }
  return cascade.gives_states ? Joined(states, last) : x;
}

}  // namespace

Program SplitCascades(const Program& program) {
  const auto is_long = [&](const Program::Node& node) {
    return node.as<prim::Cascade>() != nullptr &&
           program[node.inputs[1]].type.shape[0] > kMostSections;
  };
  if (std::ranges::none_of(program.nodes, is_long)) return program;
  // A block's results and its last states have the earlier groups' results in common.
  return RemoveDeadNodes(
      Intern(Rewrite(program, [&](ValueId id, const Values& inputs, ProgramBuilder&) {
        if (!is_long(program[id])) return std::optional<Value>();
        return std::optional(InGroups(inputs, *program[id].as<prim::Cascade>()));
      })));
}

}  // namespace wavekiln::vulkan

#include "wavekiln/ops/adjoint_copies.h"

#include <algorithm>

namespace wavekiln::adjoint {
namespace {

constexpr int kDeepestCopy = 24;
constexpr int64_t kLongestCopiedRow = 4096;

}  // namespace

Copies::Copies(const Program& program, const std::vector<bool>& varies) : depths_(program.size()) {
  std::vector<int> readers(program.size());
  for (const Program::Node& node : program.nodes) {
    for (const ValueId input : node.inputs) ++readers[input];
  }
  // The bytes that must be stored for each to be computed by maps and views alone.
  std::vector<double> stored(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const Program::Node& node = program[id];
    int depth = 0;
    for (const ValueId input : node.inputs) {
      depth = std::max(depth, depths_[input]);
      stored[id] += stored[input];
    }
    const auto bytes = static_cast<double>(node.type.bytes());
    bool is_copied = false;
    if (node.as<prim::View>() != nullptr) {
      is_copied = depth > 0;
    } else if (node.as<prim::Map>() != nullptr) {
      // What goes on from a transform that is stored is better stored in its place.
      const bool replaces_input = node.inputs.size() == 1 && depth == 0 &&
                                  readers[node.inputs[0]] == 1 && bytes <= stored[id] &&
                                  !varies[id];
      is_copied = !node.inputs.empty() && !node.is_variable() && !replaces_input;
    } else if (!node.inputs.empty()) {
      const auto* fft = node.as<prim::Fft>();
      is_copied = fft != nullptr && fft->rank == 1 && varies[id] && 2 * stored[id] < bytes &&
                  FftLengths(program, id)[0] <= kLongestCopiedRow;
      stored[id] = bytes;
    }
    // A comparison must come out as it did.
    if (is_copied && IsFloating(node.type.dtype) && depth < kDeepestCopy) depths_[id] = depth + 1;
  }
}

Value Copies::Of(const Value& x) {
  if (x.id() >= std::ssize(depths_) || depths_[x.id()] == 0) return x;
  if (const auto found = made_.find(x.id()); found != made_.end()) return found->second;
  ProgramBuilder& builder = x.builder();
  const Program::Node node = builder.program()[x.id()];
  Values inputs;
  for (const ValueId input : node.inputs) inputs.push_back(Of({builder, input}));
  // A view that changes nothing keeps the copy from being merged with what it copies.
  if (depths_[x.id()] == 1)
    inputs[0] = builder.Add(prim::View{AxesOf(inputs[0].shape())}, {inputs[0]}, inputs[0].type());
  return made_.emplace(x.id(), builder.Add(node.primitive, inputs, node.type)).first->second;
}

Values Copies::Of(Values values) {
  for (Value& x : values) x = Of(x);
  return values;
}

}  // namespace wavekiln::adjoint

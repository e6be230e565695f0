#include "wavekiln/tools/import/network.h"

#include "wavekiln/graph/status.h"

namespace wavekiln::foreign {

absl::StatusOr<std::vector<int>> Network::Order(const std::vector<Output>& wanted) const {
  enum State : char { kNew, kOpen, kDone };
  std::vector<State> states(nodes.size(), kNew);
  std::vector<int> order;
  std::vector<int> stack;
  for (const Output& output : wanted) stack.push_back(output.port.node);
  while (!stack.empty()) {
    const int node = stack.back();
    if (states[node] != kNew) {
      if (std::exchange(states[node], kDone) == kOpen) order.push_back(node);
      stack.pop_back();
      continue;
    }
    states[node] = kOpen;
    std::vector<int> earlier = nodes[node].after;
    for (const std::optional<Port>& input : nodes[node].inputs) {
      if (input) earlier.push_back(input->node);
    }
    for (const int other : earlier) {
      if (states[other] == kOpen)
        return Invalid("node '", nodes[node].name, "' is part of a cycle");
      if (states[other] == kNew) stack.push_back(other);
    }
  }
  return order;
}

Attr Network::SizeOf(int64_t size, const std::string& name) {
  if (size >= 0) return size;
  std::string own = name.empty() ? "size" : name;
  while (!open_sizes.insert(own).second) absl::StrAppend(&own, "_", open_sizes.size());
  return own;
}

}  // namespace wavekiln::foreign

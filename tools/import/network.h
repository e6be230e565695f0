// What the readers make of a file, whichever framework wrote it.

#ifndef WAVEKILN_TOOLS_IMPORT_NETWORK_H_
#define WAVEKILN_TOOLS_IMPORT_NETWORK_H_

#include <filesystem>

#include "wavekiln/graph/graph.h"

namespace wavekiln::foreign {

inline constexpr int64_t kMaxFileBytes = INT32_MAX;  // Protobuf's limit.
inline constexpr int64_t kLatestOpset = 29;

struct Network {
  // One of a node's results.
  struct Port {
    int node;
    int result = 0;
  };
  struct Node {
    std::string name;
    std::string op;  // Empty for an input.
    std::vector<std::optional<Port>> inputs = {};
    Attrs attrs = {};
    int results = 1;
    std::string flaw = {};        // Why it cannot run, if the reader knows.
    std::vector<int> after = {};  // It is on a branch that is not taken if one of these is.
  };
  struct Input {
    InputSpec spec;
    int node;
  };
  struct Output {
    std::string name;
    Port port;
  };

  // The nodes that the outputs need, each after its inputs.
  absl::StatusOr<std::vector<int>> Order(const std::vector<Output>& wanted) const;
  // A negative size is open, and gets the name if no other has it.
  Attr SizeOf(int64_t size, const std::string& name = {});

  std::string file;
  int64_t opset = 0;  // 0 for TensorFlow.
  std::vector<Node> nodes = {};
  std::vector<Input> inputs = {};
  std::vector<Output> outputs = {};
  std::set<std::string> open_sizes = {};
};

absl::StatusOr<Network> ReadOnnx(const std::filesystem::path& path, const std::string& bytes);
absl::StatusOr<Network> ReadGraphDef(const std::filesystem::path& path, const std::string& bytes);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_NETWORK_H_

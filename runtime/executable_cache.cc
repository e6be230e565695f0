#include "wavekiln/runtime/executable_cache.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr size_t kMostEntries = 256;
constexpr int kShareOfMemory = 8;

int64_t ScratchBytes(const Executable& executable) {
  int64_t bytes = executable.device_bytes();
  for (const auto* ports : {&executable.plan().inputs, &executable.plan().outputs}) {
    for (const Plan::Port& port : *ports) bytes -= port.region.bytes;
  }
  return std::max<int64_t>(bytes, 0);
}

}  // namespace

struct ExecutableCache::Entry {
  // All that decides what is compiled.
  struct Key {
    struct Node {
      const OpDef* op;
      std::string name;  // An input's, or the op's, since another op may come to have its address.
      std::vector<std::variant<int, Attr>> inputs;
      Attrs attrs;
      std::optional<Attr> repeat;
      std::shared_ptr<const Graph> body;
      bool operator==(const Node&) const = default;
    };

    Key(const GraphData& graph, const CompileOptions& options) : options(options) {
      for (const GraphData::Node& node : graph.nodes) {
        nodes.push_back({node.op, node.op != nullptr ? node.op->name : node.name, node.inputs,
                         node.attrs, node.repeat, node.op != nullptr ? node.op->body : nullptr});
      }
      for (const GraphData::Output& output : graph.outputs)
        outputs.emplace(output.name, output.node);
    }
    bool operator==(const Key&) const = default;

    std::vector<Node> nodes;
    std::map<std::string, int> outputs;
    CompileOptions options;
  };

  Key key;
  std::shared_ptr<Executable> executable;
};

ExecutableCache::ExecutableCache() = default;
ExecutableCache::~ExecutableCache() = default;

absl::StatusOr<std::shared_ptr<Executable>> ExecutableCache::Get(const Graph& graph,
                                                                 const Device& device,
                                                                 const CompileOptions& options) {
  WK_RETURN_IF_ERROR(graph.data().status);
  Entry::Key key(graph.data(), options);
  std::unique_lock lock(mutex_);
  if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->executable;
  }

  // Other threads go on meanwhile. If two compile the same graph, one copy ages out.
  lock.unlock();
  WK_ASSIGN_OR_RETURN(Executable compiled, Compile(graph, device, options));
  lock.lock();
  entries_.push_front({std::move(key), std::make_shared<Executable>(std::move(compiled))});

  int64_t room = device.info().memory_bytes / kShareOfMemory;
  auto end = std::next(entries_.begin());
  for (size_t kept = 1; end != entries_.end() && kept < kMostEntries; ++kept, ++end) {
    if ((room -= ScratchBytes(*end->executable)) < 0) break;
  }
  entries_.erase(end, entries_.end());
  return entries_.front().executable;
}

}  // namespace wavekiln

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

// All that decides what is compiled.
struct ExecutableCache::Key {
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
    for (const GraphData::Output& output : graph.outputs) outputs.emplace(output.name, output.node);
  }
  bool operator==(const Key&) const = default;

  std::vector<Node> nodes;
  std::map<std::string, int> outputs;
  CompileOptions options;
};

ExecutableCache::ExecutableCache() : entries_(kMostEntries) {}
ExecutableCache::~ExecutableCache() = default;

absl::StatusOr<std::shared_ptr<Executable>> ExecutableCache::Get(const Graph& graph,
                                                                 const Device& device,
                                                                 const CompileOptions& options) {
  WK_RETURN_IF_ERROR(graph.data().status);
  Key key(graph.data(), options);
  std::unique_lock lock(mutex_);
  if (const auto* found = entries_.Find(key)) return *found;

  // Other threads go on meanwhile. If two compile the same graph, one copy ages out.
  lock.unlock();
  WK_ASSIGN_OR_RETURN(Executable compiled, Compile(graph, device, options));
  lock.lock();
  int64_t excess = -device.info().memory_bytes / kShareOfMemory;
  for (const auto& entry : entries_.entries()) excess += ScratchBytes(*entry.second);
  for (; excess > 0; entries_.DropOldest())
    excess -= ScratchBytes(*entries_.entries().back().second);
  return entries_.Add(std::move(key), std::make_shared<Executable>(std::move(compiled)));
}

}  // namespace wavekiln

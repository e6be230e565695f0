// The executables of small graphs that are built anew for each call.

#ifndef WAVEKILN_RUNTIME_EXECUTABLE_CACHE_H_
#define WAVEKILN_RUNTIME_EXECUTABLE_CACHE_H_

#include <memory>
#include <mutex>

#include "wavekiln/graph/lru.h"
#include "wavekiln/runtime/executable.h"

namespace wavekiln {

// Any thread may use it. It drops the least recently used, to bound their number and their scratch.
class ExecutableCache {
 public:
  ExecutableCache();
  ~ExecutableCache();

  // The graph has no parameters, and its inputs leave their types to the options. `device` is
  // always the same.
  absl::StatusOr<std::shared_ptr<Executable>> Get(const Graph& graph, const Device& device,
                                                  const CompileOptions& options);

 private:
  struct Key;

  std::mutex mutex_;
  Lru<Key, std::shared_ptr<Executable>> entries_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_EXECUTABLE_CACHE_H_

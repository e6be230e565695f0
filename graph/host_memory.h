// Large blocks of host memory.

#ifndef WAVEKILN_GRAPH_HOST_MEMORY_H_
#define WAVEKILN_GRAPH_HOST_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace wavekiln {

inline constexpr int64_t kCacheLine = 64;

enum class Contents { kUnset, kZeros };

// It starts on a cache line. Null, if the host has no room.
std::shared_ptr<std::byte> AllocateHostBytes(int64_t bytes, Contents contents);

// Fresh pages cost more than most work on them. So while one of these lives, large blocks that are
// freed serve the next requests, and never add to the peak of memory.
class Recycling {
 public:
  Recycling();
  Recycling(const Recycling&) = delete;
  Recycling& operator=(const Recycling&) = delete;
  ~Recycling();
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_HOST_MEMORY_H_

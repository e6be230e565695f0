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

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_HOST_MEMORY_H_

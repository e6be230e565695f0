// A tile meets memory in its first and last instructions alone, so the processor's own prefetching
// idles during the others. This keeps memory busy meanwhile.

#ifndef WAVEKILN_RUNTIME_CPU_FORESIGHT_H_
#define WAVEKILN_RUNTIME_CPU_FORESIGHT_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "wavekiln/graph/host_memory.h"

namespace wavekiln::cpu {

class Foresight {
 public:
  // The bytes need not exist. The oldest wishes are forgotten.
  void Expect(const std::byte* first, int64_t bytes) {
    if (bytes < kLeastBytes) return;
    wishes_[end_++ % wishes_.size()] = {reinterpret_cast<uintptr_t>(first), bytes};
    next_ = std::max(next_, end_ - std::min(end_, wishes_.size()));
  }

  // Asks for as much as the processor can have under way.
  void Fetch() {
    if (next_ == end_) return;
    auto& [address, bytes] = wishes_[next_ % wishes_.size()];
    for (int64_t line = 0; line < kLinesAtOnce; ++line, address += kCacheLine)
      __builtin_prefetch(reinterpret_cast<void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    if ((bytes -= kLinesAtOnce * kCacheLine) <= 0) ++next_;
  }

 private:
  static constexpr int64_t kLinesAtOnce = 32;
  static constexpr int64_t kLeastBytes = 1024;

  struct Wish {
    uintptr_t address;
    int64_t bytes;
  };

  std::array<Wish, 4> wishes_ = {};
  size_t next_ = 0;
  size_t end_ = 0;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_FORESIGHT_H_

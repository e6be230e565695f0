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
    wished_ += bytes;
    share_ = std::min(wished_ / turns_ * 5 / 4, kMostShare);
  }

  // Asks for an even share of what is wished between two turns, and a little more.
  void Fetch() {
    ++turns_;
    for (int64_t left = share_; left > 0 && next_ < end_;) {
      Wish& wish = wishes_[next_ % wishes_.size()];
      const int64_t bytes = std::min(left, wish.bytes);
      for (int64_t at = 0; at < bytes; at += kCacheLine)
        __builtin_prefetch(reinterpret_cast<void*>(wish.address + at), 0,
                           2);  // NOLINT(performance-no-int-to-ptr)
      wish = {wish.address + bytes, wish.bytes - bytes};
      left -= bytes;
      if (wish.bytes == 0) ++next_;
    }
  }

 private:
  static constexpr int64_t kLeastBytes = 1024;
  static constexpr int64_t kMostShare = 48 * kCacheLine;

  struct Wish {
    uintptr_t address;
    int64_t bytes;
  };

  std::array<Wish, 4> wishes_ = {};
  size_t next_ = 0;
  size_t end_ = 0;
  int64_t wished_ = 0;
  int64_t turns_ = 1;
  int64_t share_ = 0;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_FORESIGHT_H_

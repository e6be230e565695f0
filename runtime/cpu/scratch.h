// A thread's working memory.

#ifndef WAVEKILN_RUNTIME_CPU_SCRATCH_H_
#define WAVEKILN_RUNTIME_CPU_SCRATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "wavekiln/graph/host_memory.h"

namespace wavekiln::cpu {

// At least so many. An odd number of whole lines keeps neighbours of one size out of each other's
// sets of the cache.
constexpr int64_t InOddLines(int64_t bytes) {
  return ((bytes + kCacheLine - 1) / kCacheLine | 1) * kCacheLine;
}

// A stack. It keeps its memory from one job to the next, so that a job seldom allocates any.
class Scratch {
 public:
  // What is taken during its life is given back at its end.
  class Scope {
   public:
    explicit Scope(Scratch& scratch)
        : scratch_(scratch), block_(scratch.block_), used_(scratch.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      scratch_.block_ = block_;
      scratch_.used_ = used_;
    }

   private:
    Scratch& scratch_;
    size_t block_;
    int64_t used_;
  };

  static Scratch& OfThisThread();

  // Not set, and at the start of a cache line.
  template <typename T = std::byte>
  T* Take(int64_t count) {
    return reinterpret_cast<T*>(TakeBytes(count * int64_t{sizeof(T)}));
  }

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0;
  };

  std::byte* TakeBytes(int64_t bytes);

  std::vector<Block> blocks_{1};
  size_t block_ = 0;
  int64_t used_ = 0;  // Of that block.
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_SCRATCH_H_

#include "wavekiln/runtime/cpu/scratch.h"

#include <algorithm>
#include <new>

#include "wavekiln/graph/host_memory.h"

namespace wavekiln::cpu {

Scratch& Scratch::OfThisThread() {
  thread_local Scratch scratch;
  return scratch;
}

std::byte* Scratch::TakeBytes(int64_t bytes) {
  constexpr int64_t kLeastBlock = 256 << 10;
  bytes = InOddLines(bytes);
  if (used_ + bytes > blocks_[block_].bytes) {
    const size_t next = block_ + (used_ > 0 ? 1 : 0);
    if (next == blocks_.size()) blocks_.emplace_back();
    if (blocks_[next].bytes < bytes) {
      const int64_t size = std::max(bytes, kLeastBlock);
      std::shared_ptr<std::byte> memory = AllocateHostBytes(size, Contents::kUnset);
      if (memory == nullptr) throw std::bad_alloc();
      blocks_[next] = {std::move(memory), size};
    }
    block_ = next;
    used_ = 0;
  }
  used_ += bytes;
  return blocks_[block_].memory.get() + used_ - bytes;
}

}  // namespace wavekiln::cpu

#include "wavekiln/graph/host_memory.h"

#include <sys/mman.h>

#include <cstdlib>

namespace wavekiln {
namespace {

constexpr size_t kHugePage = 2 << 20;

// Small pages fault so often that filling a new block takes longer than most jobs.
void AskForHugePages(void* start, size_t bytes) {
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

std::shared_ptr<std::byte> AllocateHostBytes(int64_t bytes, Contents contents) {
  size_t room = bytes + kCacheLine;
  void* const block = contents == Contents::kZeros ? std::calloc(room, 1) : std::malloc(room);
  if (block == nullptr) return nullptr;
  AskForHugePages(block, room);
  void* start = block;
  return {static_cast<std::byte*>(std::align(kCacheLine, bytes, start, room)),
          [block](std::byte*) { std::free(block); }};
}

}  // namespace wavekiln

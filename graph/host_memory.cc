#include "wavekiln/graph/host_memory.h"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "wavekiln/graph/system.h"

namespace wavekiln {
namespace {

constexpr size_t kLeastSpare = 2 << 20;

struct SpareBlocks {
  static SpareBlocks& Get() {
    static auto* const kSpares = new SpareBlocks;
    return *kSpares;
  }

  // One of about that size, which it then tells; or else null, after freeing as much.
  void* Take(size_t& bytes) {
    if (users == 0 || bytes < kLeastSpare) return nullptr;
    const std::lock_guard lock(mutex);
    if (const auto fit = blocks.lower_bound(bytes);
        fit != blocks.end() && fit->first <= bytes + bytes / 2) {
      bytes = fit->first;
      return blocks.extract(fit).mapped();
    }
    FreeAtLeast(bytes);
    return nullptr;
  }

  void Give(void* block, size_t bytes) {
    if (users == 0 || bytes < kLeastSpare) return std::free(block);
    const std::lock_guard lock(mutex);
    users > 0 ? static_cast<void>(blocks.emplace(bytes, block)) : std::free(block);
  }

  void FreeAtLeast(size_t bytes) {
    for (size_t freed = 0; freed < bytes && !blocks.empty(); blocks.erase(blocks.begin())) {
      freed += blocks.begin()->first;
      std::free(blocks.begin()->second);
    }
  }

  std::atomic<int> users = 0;
  std::mutex mutex;
  std::multimap<size_t, void*> blocks;  // By size.
};

}  // namespace

std::shared_ptr<std::byte> AllocateHostBytes(int64_t bytes, Contents contents) {
  size_t size = bytes + kCacheLine;
  void* block = contents == Contents::kZeros ? std::calloc(size, 1) : SpareBlocks::Get().Take(size);
  if (block == nullptr && contents != Contents::kZeros) block = std::malloc(size);
  if (block == nullptr) return nullptr;
  // Small pages fault so often that filling a new block takes longer than most jobs.
  os::AskForHugePages(block, size);
  void* start = block;
  size_t room = size;
  return {static_cast<std::byte*>(std::align(kCacheLine, bytes, start, room)),
          [block, size](std::byte*) { SpareBlocks::Get().Give(block, size); }};
}

Recycling::Recycling() { ++SpareBlocks::Get().users; }

Recycling::~Recycling() {
  SpareBlocks& spares = SpareBlocks::Get();
  const std::lock_guard lock(spares.mutex);
  if (--spares.users == 0) spares.FreeAtLeast(SIZE_MAX);
}

}  // namespace wavekiln

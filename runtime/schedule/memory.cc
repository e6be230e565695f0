#include "wavekiln/runtime/schedule/memory.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace wavekiln {
namespace {

// An arena that several slots may use.
struct Pool {
  Slot::Kind kind;
  int arena;
  std::map<int64_t, const Slot*> live = {};  // By offset.
};

// The lowest offset at which the slot overlaps nothing that is alive.
int64_t FirstFit(Pool& pool, const Slot& slot, int64_t alignment) {
  if (pool.kind == Slot::Kind::kScratch) {
    std::erase_if(pool.live,
                  [&](const auto& entry) { return entry.second->last_step < slot.first_step; });
  }
  int64_t offset = 0;
  for (const auto& [start, other] : pool.live) {
    if (offset + slot.bytes <= start) break;
    offset = CeilDiv(start + other->bytes, alignment) * alignment;
  }
  return offset;
}

}  // namespace

MemoryPlan PlanMemory(const std::vector<Slot>& slots, const DeviceLimits& limits) {
  // In order of birth; among equals, the hardest to place first.
  std::vector<size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](size_t i) { return std::tuple(slots[i].first_step, -slots[i].bytes, i); };
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) < rank(b); });

  // No element is wider than 16 bytes.
  const int64_t alignment = std::max<int64_t>(limits.binding_alignment, 16);
  MemoryPlan plan{{}, std::vector<Plan::Region>(slots.size())};
  std::vector<Pool> pools;
  for (const size_t i : order) {
    const Slot& slot = slots[i];
    Plan::Region region{static_cast<int>(plan.arenas.size()), 0, slot.bytes};
    for (Pool& pool : pools) {
      if (pool.kind != slot.kind) continue;
      const int64_t offset = FirstFit(pool, slot, alignment);
      if (offset + slot.bytes > limits.max_binding_bytes) continue;
      region = {pool.arena, offset, slot.bytes};
      pool.live.emplace(offset, &slot);
      break;
    }
    if (region.arena == std::ssize(plan.arenas)) {
      const bool is_shared =
          slot.kind == Slot::Kind::kScratch || slot.kind == Slot::Kind::kConstant;
      if (is_shared) pools.push_back({slot.kind, region.arena, {{0, &slot}}});
      plan.arenas.push_back(
          {0, slot.kind == Slot::Kind::kScratch || slot.kind == Slot::Kind::kOutput});
    }
    int64_t& size = plan.arenas[region.arena].bytes;
    size = std::max(size, region.offset + region.bytes);
    plan.regions[i] = region;
  }
  return plan;
}

}  // namespace wavekiln

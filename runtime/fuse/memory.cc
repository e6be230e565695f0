#include "wavekiln/runtime/fuse/memory.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "wavekiln/graph/host_memory.h"

namespace wavekiln {
namespace {

// An arena that several slots may use. It searches its gaps, which are few, and not its slots.
class Pool {
 public:
  Pool(int arena, const DeviceLimits& limits)
      : arena_(arena),
        alignment_(std::max<int64_t>(limits.binding_alignment, kCacheLine)),
        gaps_{{0, limits.max_binding_bytes}} {}

  // Takes the lowest place that is free. Slots must come in order of birth.
  std::optional<Plan::Region> Place(const Slot& slot) {
    for (; !leases_.empty() && leases_.begin()->first < slot.first_step;
         leases_.erase(leases_.begin())) {
      Free(leases_.begin()->second);
    }
    const auto gap = std::ranges::find_if(
        gaps_, [&](const auto& span) { return span.second - span.first >= slot.bytes; });
    if (gap == gaps_.end()) return std::nullopt;
    const auto [start, gap_end] = *gap;
    const int64_t end = std::min(start + CeilDiv(slot.bytes, alignment_) * alignment_, gap_end);
    gaps_.erase(gap);
    if (end < gap_end) gaps_.emplace(end, gap_end);
    if (slot.kind == Slot::Kind::kScratch) leases_.emplace(slot.last_step, Span(start, end));
    return Plan::Region{arena_, start, slot.bytes};
  }

 private:
  using Span = std::pair<int64_t, int64_t>;  // Its start and its end.

  void Free(Span span) {
    if (const auto next = gaps_.extract(span.second)) span.second = next.mapped();
    const auto gap = gaps_.insert(span).first;
    if (gap == gaps_.begin() || std::prev(gap)->second != span.first) return;
    std::prev(gap)->second = span.second;
    gaps_.erase(gap);
  }

  int arena_;
  int64_t alignment_;
  std::map<int64_t, int64_t> gaps_;  // Spans, no two of which touch.
  std::multimap<int, Span> leases_;  // By their last steps.
};

}  // namespace

MemoryPlan PlanMemory(const std::vector<Slot>& slots, const DeviceLimits& limits) {
  // In order of birth; among equals, the hardest to place first.
  std::vector<size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rank = [&](size_t i) { return std::tuple(slots[i].first_step, -slots[i].bytes, i); };
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) < rank(b); });

  MemoryPlan plan{{}, std::vector<Plan::Region>(slots.size())};
  std::map<Slot::Kind, std::vector<Pool>> pools;
  const auto place = [&](const Slot& slot) -> Plan::Region {
    for (Pool& pool : pools[slot.kind]) {
      if (const std::optional<Plan::Region> region = pool.Place(slot)) return *region;
    }
    const int arena = static_cast<int>(plan.arenas.size());
    const bool is_scratch = slot.kind == Slot::Kind::kScratch;
    plan.arenas.push_back({0, is_scratch || slot.kind == Slot::Kind::kOutput});
    if (is_scratch || slot.kind == Slot::Kind::kConstant)
      return *pools[slot.kind].emplace_back(arena, limits).Place(slot);
    return {arena, 0, slot.bytes};
  };
  for (const size_t i : order) {
    const Plan::Region& region = plan.regions[i] = place(slots[i]);
    int64_t& size = plan.arenas[region.arena].bytes;
    size = std::max(size, region.offset + region.bytes);
  }
  return plan;
}

}  // namespace wavekiln

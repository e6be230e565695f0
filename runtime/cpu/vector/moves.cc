// Loads and stores of a tile, by whichever way its pattern runs through memory.

#include "wavekiln/runtime/cpu/vector/targets.h"

#include <algorithm>
#include <cstring>

#include "wavekiln/graph/host_memory.h"

#define HWY_TARGET_INCLUDE "wavekiln/runtime/cpu/vector/moves.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "wavekiln/runtime/cpu/vector/shuffles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kLinesAhead = 32;

// Part of a tile.
struct Block {
  int first_step;
  int end_step;
  int first_lane;
  int end_lane;
};

// Calls `visit` with each stretch of [0, count), and whether `place` is contiguous there.
template <typename Place, typename Visit>
void ForEachRun(int count, Place place, Visit visit) {
  constexpr int kLeastRun = 8;
  int done = 0;
  for (int first = 0, end = 1; first < count; first = end++) {
    while (end < count && place(end) == place(end - 1) + 1) ++end;
    if (end - first < kLeastRun) continue;
    visit(done, first, false);
    visit(first, end, true);
    done = end;
  }
  visit(done, count, false);
}

template <typename T, int kParts, bool kStores>
class Mover {
 public:
  Mover(void* memory, const Pattern& at, Tile tile, void* re, void* im, int64_t pitch)
      : memory_(static_cast<T*>(memory)),
        at_(at),
        tile_(tile),
        pitch_(pitch),
        parts_{static_cast<T*>(re), static_cast<T*>(im)} {}

  void Run() const {
    const auto [steps, lanes] = tile_;
    const Block whole = {0, steps, 0, lanes};
    if (at_.is_contiguous_by_lane()) return Copy(whole);
    if (at_.is_contiguous_by_step()) return Across(whole);
    if (!kStores && steps > 1 && !at_.varies_by_step()) return Repeat();
    if constexpr (sizeof(T) >= 4) {
      if (at_.lane == -1 && at_.lanes == nullptr && at_.each == nullptr) return Copy<-1>(whole);
    }
    if (at_.each != nullptr) return OneByOne(whole);
    if (at_.steps != nullptr) {
      return ForEachRun(
          steps, [&](int s) { return at_.OfStep(s); },
          [&](int first, int end, bool is_run) HWY_ATTR {
            is_run ? Across({first, end, 0, tile_.lanes}) : OneByOne({first, end, 0, tile_.lanes});
          });
    }
    if (at_.lanes == nullptr) return OneByOne(whole);
    ForEachRun(
        lanes, [&](int l) { return at_.OfLane(l); },
        [&](int first, int end, bool is_run) HWY_ATTR {
          is_run ? Copy({0, tile_.steps, first, end}) : OneByOne({0, tile_.steps, first, end});
        });
  }

 private:
  using D = hn::ScalableTag<T>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kColumns = 16 / sizeof(T);  // Of a block that is transposed.
  static constexpr int kStepsAcross = kColumns / kParts;

  static HWY_INLINE void Move(T* element, T* re, T* im) {
    (kStores ? element[0] : *re) = kStores ? *re : element[0];
    if constexpr (kParts == 2) (kStores ? element[1] : *im) = kStores ? *im : element[1];
  }

  HWY_NOINLINE void OneByOne(Block block) const {
    const Pattern at = at_;
    for (int s = block.first_step; s < block.end_step; ++s) {
      T* const first = memory_ + at.OfStep(s) * kParts;
      T* const re = parts_[0] + s * pitch_;
      T* const im = parts_[kParts - 1] + s * pitch_;
      const auto move_all = [&](auto position) HWY_ATTR {
        for (int l = block.first_lane; l < block.end_lane; ++l)
          Move(first + position(l) * kParts, re + l, im + l);
      };
      if (at.each != nullptr) {
        move_all([&, each = at.each + int64_t{s} * tile_.lanes](int l) {
          return at.OfLane(l) + each[l];
        });
      } else if (at.lanes != nullptr) {
        move_all([&](int l) { return l * at.lane + at.lanes[l]; });
      } else if (at.lane == 0) {
        move_all([](int) { return 0; });
      } else {
        move_all([&](int l) { return l * at.lane; });
      }
    }
  }

  // As in a padding, where all steps load the same.
  HWY_NOINLINE void Repeat() const {
    Mover(memory_, at_, {1, tile_.lanes}, parts_[0], parts_[1], pitch_).Run();
    for (int part = 0; part < kParts; ++part) {
      for (int s = 1; s < tile_.steps; ++s)
        std::memcpy(parts_[part] + s * pitch_, parts_[part], tile_.lanes * sizeof(T));
    }
  }

  // Neighbouring lanes are neighbours in memory, in either direction.
  template <int kDirection = 1>
  HWY_NOINLINE void Copy(Block block) const {
    const D d;
    const Pattern at = at_;
    const int count = block.end_lane - block.first_lane;
    const int64_t pitch = pitch_;
    T* const memory = memory_ + at.OfLane(block.first_lane) * kParts;
    T* re = parts_[0] + block.first_step * pitch + block.first_lane;
    T* im = parts_[kParts - 1] + block.first_step * pitch + block.first_lane;
    const auto turned = [&](hn::Vec<D> v) HWY_ATTR {
      if constexpr (kDirection < 0) return hn::Reverse(d, v);
      return v;
    };
    // The processor does not foresee short rows that lie far apart.
    const int64_t bytes = int64_t{count} * kParts * sizeof(T);
    const bool is_far =
        std::abs(at.step) * kParts * sizeof(T) > 4 * kCacheLine && bytes <= 8 * kCacheLine;
    const int64_t ahead =
        kLinesAhead * kCacheLine / std::max<int64_t>(bytes, kCacheLine) * at.step * kParts;
    const auto copy_rows = [&](auto count) WK_INLINE_LAMBDA {
      for (int s = block.first_step; s < block.end_step; ++s, re += pitch, im += pitch) {
        T* const row = memory + at.OfStep(s) * kParts;
        if (is_far) Prefetch(row + ahead, count * kParts);
        int l = 0;
        for (; l + kLanes <= count; l += kLanes) {
          T* const lowest = row + (kDirection > 0 ? l : 1 - l - kLanes) * kParts;
          if constexpr (kParts == 1) {
            hn::StoreU(turned(hn::LoadU(d, kStores ? re + l : lowest)), d,
                       kStores ? lowest : re + l);
          } else if constexpr (kStores) {
            hn::StoreInterleaved2(turned(hn::LoadU(d, re + l)), turned(hn::LoadU(d, im + l)), d,
                                  lowest);
          } else {
            hn::Vec<D> x;
            hn::Vec<D> y;
            LoadPairs(d, lowest, x, y);
            hn::StoreU(turned(x), d, re + l);
            hn::StoreU(turned(y), d, im + l);
          }
        }
        for (; l < count; ++l) Move(row + kDirection * l * kParts, re + l, im + l);
      }
    };
    // Rows' tiles are this narrow, where an inner loop would cost more than its work.
    if (sizeof(T) >= 4 && count == kLanes) return copy_rows(std::integral_constant<int, kLanes>());
    if (sizeof(T) >= 4 && count == 2 * kLanes)
      return copy_rows(std::integral_constant<int, 2 * kLanes>());
    copy_rows(count);
  }

  static HWY_INLINE void Prefetch(const T* first, int count) {
    for (int i = 0; i < count; i += kCacheLine / sizeof(T)) __builtin_prefetch(first + i, 0, 2);
    __builtin_prefetch(first + count - 1, 0, 2);
  }

  // Neighbouring steps are, so vectors are transposed on the way.
  HWY_NOINLINE void Across(Block block) const {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (sizeof(T) >= 4) {
      const int steps = block.end_step - block.first_step;
      if (steps < kStepsAcross) return OneByOne(block);
      // The last lanes and steps go again with their neighbours, which is quicker than alone.
      const int last = block.end_lane - kLanes;
      if (last > block.first_lane && (last - block.first_lane) % kLanes > 1) {
        Across({block.first_step, block.end_step, last, block.end_lane});
        block.end_lane -= (last - block.first_lane) % kLanes;
      }
      for (; block.first_lane + kLanes <= block.end_lane; block.first_lane += kLanes)
        AcrossVector(block.first_step, steps, block.first_lane);
    }
#endif
    if (block.first_lane < block.end_lane) OneByOne(block);
  }

#if HWY_TARGET != HWY_SCALAR
  HWY_INLINE void AcrossVector(int first_step, int steps, int first_lane) const {
    const D d;
    T* rows[kLanes];
    for (int l = 0; l < kLanes; ++l)
      rows[l] = memory_ + (at_.OfStep(first_step) + at_.OfLane(first_lane + l)) * kParts;
    // The processor's own prefetching loses track of rows that share a page.
    const bool looks_ahead = !kStores || at_.lane * kParts * sizeof(T) <= 8 * kCacheLine;
    const int64_t to_next_rows = kLanes * at_.lane;
    const int64_t pitch = pitch_;
    T* const parts[] = {parts_[0] + first_step * pitch + first_lane,
                        parts_[kParts - 1] + first_step * pitch + first_lane};
    for (int64_t next = 0; next < steps; next += kStepsAcross) {
      const int64_t s = std::min<int64_t>(next, steps - kStepsAcross);
      if (looks_ahead && s * kParts * sizeof(T) % kCacheLine == 0) {
        for (T* row : rows) __builtin_prefetch(row + (s + to_next_rows) * kParts, 0, 2);
      }
      hn::Vec<D> v[kColumns];
      for (int i = 0; i < kColumns; ++i) {
        v[i] = kStores ? hn::LoadU(d, parts[i % kParts] + (s + i / kParts) * pitch)
                       : LoadRows(d, rows + i, s * kParts);
      }
      Transpose(d, v);
      for (int i = 0; i < kColumns; ++i) {
        kStores ? StoreRows(v[i], d, rows + i, s * kParts)
                : hn::StoreU(v[i], d, parts[i % kParts] + (s + i / kParts) * pitch);
      }
    }
  }
#endif

  T* const memory_;
  const Pattern& at_;
  const Tile tile_;
  const int64_t pitch_;
  T* const parts_[2];
};

template <typename T, bool kStores>
void MoveTile(void* memory, const Pattern& at, Tile tile, void* re, void* im, int64_t pitch) {
  // Steps that run backward through memory are taken from the last.
  if (at.step == -1 && at.steps == nullptr && at.each == nullptr && tile.steps > 1) {
    const int64_t last = tile.steps - 1;
    const auto from_last = [&](void* part) {
      return part != nullptr ? static_cast<T*>(part) + last * pitch : nullptr;
    };
    return MoveTile<T, kStores>(
        memory, {.base = at.base - last, .step = 1, .lane = at.lane, .lanes = at.lanes}, tile,
        from_last(re), from_last(im), -pitch);
  }
  if constexpr (sizeof(T) >= 4) {
    if (im != nullptr) return Mover<T, 2, kStores>(memory, at, tile, re, im, pitch).Run();
    // Two steps that lie side by side are as good as two parts.
    if (tile.steps == 2 && at.step == 1 && at.lane == 2 && !at.has_tables()) {
      return MoveTile<T, kStores>(static_cast<T*>(memory) + at.base, {.lane = 1}, {1, tile.lanes},
                                  re, static_cast<T*>(re) + pitch, 0);
    }
  }
  Mover<T, 1, kStores>(memory, at, tile, re, im, pitch).Run();
}

template <typename T>
void SpreadTile(void* result, const void* values, Tile tile) {
  const hn::ScalableTag<T> d;
  constexpr int kLanes = hn::MaxLanes(d);
  T* row = static_cast<T*>(result);
  for (int s = 0; s < tile.steps; ++s, row += tile.lanes) {
    const T value = static_cast<const T*>(values)[s];
    int l = 0;
    for (; l + kLanes <= tile.lanes; l += kLanes) hn::StoreU(hn::Set(d, value), d, row + l);
    for (; l < tile.lanes; ++l) row[l] = value;
  }
}

template <typename... T>
constexpr Moves kMoves = {{MoveTile<T, false>...}, {MoveTile<T, true>...}, {SpreadTile<T>...}};

const Moves& MakeMoves() { return kMoves<uint8_t, uint16_t, uint32_t, uint64_t>; }

}  // namespace
}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavekiln::cpu {
const Moves& MovesFor(int64_t target) { return WK_CALL_FOR(target, MakeMoves); }
}  // namespace wavekiln::cpu
#endif

// Transforms of rows that lie side by side, and of a lone row as strands that do.

#include "wavekiln/runtime/cpu/vector/targets.h"

#include <algorithm>
#include <utility>

#include "wavekiln/graph/host_memory.h"

#define HWY_TARGET_INCLUDE "wavekiln/runtime/cpu/vector/transforms.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "wavekiln/runtime/cpu/vector/shuffles-inl.h"
// The rings need the shuffles.
#include "wavekiln/runtime/cpu/vector/complex-inl.h"
#include "wavekiln/runtime/cpu/vector/residues-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {
namespace {

// Hides where the pointer is from. Otherwise the compiler keeps the address of each point of a
// butterfly in a variable of its own, and runs out of registers.
template <typename T>
HWY_INLINE T* Advance(T*& pointer, int64_t stride) {
  pointer += stride;
  asm volatile("" : "+r"(pointer));
  return pointer;
}

template <typename T, typename Planes>
ptrdiff_t ToIm(const Planes& x) {
  return x.im != nullptr ? static_cast<T*>(x.im) - static_cast<T*>(x.re) : 0;
}

template <typename Ring>
class Fft {
 public:
  static void Across(const FftSchedule& schedule, Points work, Points bins) {
    const Fft fft(schedule, work, work, bins);
    fft.Descend(0, schedule.stages.size() - 1, 0);
    fft.Dispatch<kLast>(schedule.stages.back(), work, 0, 0);
  }

  static void Along(const FftSchedule& schedule, Line samples, void* memory, Line bins) {
    const int strands = schedule.join.radix;
    const int pitch = Ring::kParts * strands;
    const Points work = {memory, static_cast<Part*>(memory) + strands, pitch, strands};
    Fft fft(schedule, {samples.re, samples.im, samples.im ? strands : pitch, strands}, work, work);
    if (const int64_t parts = int64_t{pitch} * schedule.join.span;
        parts * sizeof(Part) <= kMostAheadBytes) {
      if (samples.is_far) fft.ahead_.source = static_cast<Part*>(samples.re) + parts;
      if (bins.is_far) fft.ahead_.target = static_cast<Part*>(bins.re);
    }
    fft.Descend(0, schedule.stages.size(), 0);
    if (strands == 4) fft.Join<4>(bins);
    if (strands == 8) fft.Join<8>(bins);
    if (strands == 16) fft.Join<16>(bins);
  }

 private:
  using Part = typename Ring::Part;
  using Point = typename Ring::Point;
  using Stage = FftSchedule::Stage;
  enum Kind { kInner, kFromPairs, kLast };

  // What stays in the first cache.
  static constexpr int64_t kNearBytes = 16 << 10;
  // And in the second, beside the work of a lone row.
  static constexpr size_t kMostAheadBytes = 64 << 10;

  Fft(const FftSchedule& schedule, Points samples, Points work, Points bins)
      : schedule_(schedule), samples_(samples), work_(work), bins_(bins) {}

  static HWY_INLINE void Prefetch(const Part*& next, int points) {
    constexpr int kLine = kCacheLine / sizeof(Part);
    if (next == nullptr) return;
    const int parts = points * Ring::kLanes * Ring::kParts;
    for (int i = 0; i < parts; i += kLine) __builtin_prefetch(next + i, 0, 2);
    next += parts;
  }

  // The stages from `number` to `last`, for the first one's block at `first`. Depth first, until
  // the block is near.
  void Descend(size_t number, size_t last, int first) const {
    if (number == last) return;
    const Stage& stage = schedule_.stages[number];
    const int end = first + stage.radix * stage.span;
    const bool is_near =
        int64_t{end - first} * work_.lanes * Ring::kParts * int64_t{sizeof(Part)} <= kNearBytes;
    do {
      const Stage& next = schedule_.stages[number];
      if (Ring::kParts == 2 && number == 0 && samples_.im == nullptr) {
        Dispatch<Ring::kParts == 2 ? kFromPairs : kInner>(next, samples_, first, end);
      } else if (number > 0 && next.span == 1) {
        Dispatch<kLast>(next, work_, first, end);
      } else {
        Dispatch<kInner>(next, number == 0 ? samples_ : work_, first, end);
      }
    } while (++number < last && is_near);
    for (; number < last && first < end; first += stage.span) Descend(number, last, first);
  }

  template <Kind kKind>
  void Dispatch(const Stage& stage, const Points& in, int first, int end) const {
    if (stage.radix == 8) return RunStage<8, kKind>(stage, in, first, end);
    if (stage.radix == 4) return RunStage<4, kKind>(stage, in, first, end);
    if (stage.radix == 3) return RunStage<3, kKind>(stage, in, first, end);
    if (stage.radix == 2) return RunStage<2, kKind>(stage, in, first, end);
    if constexpr (Ring::kParts == 2) {
      if (stage.radix == 5) return RunStage<5, kKind>(stage, in, first, end);
      if (stage.radix == 7) return RunStage<7, kKind>(stage, in, first, end);
      if (stage.radix == 11) return RunStage<11, kKind>(stage, in, first, end);
      if (stage.radix == 13) return RunStage<13, kKind>(stage, in, first, end);
      RunStage<0, kKind>(stage, in, first, end);
    }
  }

  // On the points from `first` to `end`, which keep their places. The last stage needs no twiddles;
  // with no such points, it takes all, and puts the bins in order.
  template <int kRadix, Kind kKind>
  HWY_NOINLINE void RunStage(const Stage stage, const Points in, int first, int end) const {
    const Ring ring(schedule_.modulus);
    const Points out = kKind == kLast ? bins_ : work_;
    const ptrdiff_t in_im = ToIm<Part>(in);
    const ptrdiff_t out_im = ToIm<Part>(out);
    const int radix = kRadix != 0 ? kRadix : stage.radix;
    const bool orders = first == end;
    const Part* target = ahead_.target;
    const int64_t in_stride = stage.span * in.pitch;
    int64_t out_stride = (orders ? std::ssize(schedule_.places) : stage.span) * out.pitch;
    const int64_t wrap = orders && schedule_.is_inverse ? radix * out_stride : 0;
    if (wrap != 0) out_stride = -out_stride;
    const auto butterfly = [&](const Part* from, Part* to, const Part* twiddles) WK_INLINE_LAMBDA {
      Point x[kRadix != 0 ? kRadix : kLargestRadix];
      WK_UNROLL for (int i = 0; i < radix; ++i) {
        if (i > 0) Advance(from, in_stride);
        x[i] = kKind == kFromPairs ? ring.LoadPaired(from) : ring.Load(from, in_im);
      }
      ring.template Butterfly<kRadix>(x, static_cast<const Part*>(stage.roots), radix);
      ring.Store(x[0], to, out_im);
      if (kKind == kLast) to += wrap;
      WK_UNROLL for (int i = 1; i < radix; ++i) {
        ring.Store(kKind == kLast
                       ? x[i]
                       : ring.Times(x[i], ring.Spread(twiddles + (i - 1) * Ring::kParts)),
                   Advance(to, out_stride), out_im);
      }
    };
    const auto all_lanes = [&](const Part* from, Part* to, const Part* twiddles) WK_INLINE_LAMBDA {
      for (const Part* const last = to + in.lanes; to != last; to += Ring::kLanes)
        butterfly(std::exchange(from, from + (kKind == kFromPairs ? 2 : 1) * Ring::kLanes), to,
                  twiddles);
    };
    const auto* const source = static_cast<const Part*>(in.re);
    Part* to = static_cast<Part*>(out.re) + first * out.pitch;
    if constexpr (kKind == kLast) {
      const int32_t* const places = schedule_.places.data();
      const int count = orders ? static_cast<int>(schedule_.places.size()) : (end - first) / radix;
      for (int i = 0; i < count; ++i, to += orders ? out.pitch : radix * out.pitch)
        all_lanes(orders ? source + places[i] * in.pitch : to, to, nullptr);
      return;
    }
    for (int block = first; block < end; block += radix * stage.span) {
      const auto* twiddles = static_cast<const Part*>(stage.twiddles);
      const Part* from = source + block * in.pitch;
      for (const Part* last = from + in_stride; from != last; from += in.pitch, to += out.pitch) {
        if (kKind == kFromPairs) Prefetch(target, radix);
        all_lanes(from, to, std::exchange(twiddles, twiddles + (radix - 1) * Ring::kParts));
      }
      to += (radix - 1) * out_stride;
    }
  }

  template <int kStrands>
  void Join(Line bins) const {
    if constexpr (kStrands % Ring::kLanes == 0) {
      if constexpr (Ring::kParts == 2) {
        if (bins.im == nullptr) return JoinTo<kStrands, true>(bins);
      }
      JoinTo<kStrands, false>(bins);
    }
  }

  // Bin k of strand j, times a twiddle, is point j of the butterfly that gives bins k + i * span.
  template <int kStrands, bool kToPairs>
  HWY_NOINLINE void JoinTo(const Line bins) const {
    constexpr int kPitch = Ring::kParts * kStrands;
    constexpr int kWidth = kToPairs ? 2 : 1;
    const Ring ring(schedule_.modulus);
    const Stage join = schedule_.join;
    const auto* const work = static_cast<const Part*>(work_.re);
    const int32_t* const places = schedule_.places.data();
    const auto* twiddles = static_cast<const Part*>(join.twiddles);
    const ptrdiff_t to_im = ToIm<Part>(bins);
    const Part* source = ahead_.source;
    const int64_t stride = (schedule_.is_inverse ? -kWidth : kWidth) * int64_t{join.span};
    const int64_t wrap = schedule_.is_inverse ? -kStrands * stride : 0;
    for (int next = 0; next < join.span; next += kStrands, twiddles += kStrands * kPitch) {
      for (int lane = 0; lane < kStrands; lane += Ring::kLanes) {
        const int64_t k = std::min(next, join.span - kStrands) + lane;
        const Part* rows[Ring::kLanes];
        for (int l = 0; l < Ring::kLanes; ++l) rows[l] = work + int64_t{places[k + l]} * kPitch;
        Prefetch(source, kStrands);
        Point x[kStrands];
        Ring::template LoadAcross<kStrands>(rows, x);
        WK_UNROLL for (int j = 0; j < kStrands; ++j) x[j] =
            ring.Times(x[j], ring.Load(twiddles + j * kPitch + lane, kStrands));
        ring.template Butterfly<kStrands>(x, static_cast<const Part*>(join.roots), kStrands);
        Part* to = static_cast<Part*>(bins.re) + k * kWidth;
        WK_UNROLL for (int i = 0; i < kStrands; ++i) {
          if (i > 0) Advance(to, i == 1 ? wrap + stride : stride);
          kToPairs ? ring.StorePaired(x[i], to) : ring.Store(x[i], to, to_im);
        }
      }
    }
  }

  const FftSchedule& schedule_;
  const Points samples_;
  const Points work_;
  const Points bins_;
  // A lone row reads and writes memory in several streams, each too short for the processor to
  // foresee. So its first stage asks for its bins' memory, and its last for the next row.
  struct {
    const Part* source = nullptr;
    const Part* target = nullptr;
  } ahead_;
};

template <typename T>
class Untangler {
 public:
  static void Across(const Tangles& tangles, const Points x) {
    const Untangler self(tangles);
    const ptrdiff_t to_im = ToIm<T>(x);
    for (int lane = 0; lane < x.lanes; lane += Ring::kLanes) {
      T* low = static_cast<T*>(x.re) + lane;
      T* high = low + self.half_ * x.pitch;
      for (int k = 0; 2 * k <= self.half_; ++k, low += x.pitch, high -= x.pitch) {
        Point a = Ring::Load(low, to_im);
        Point b = Ring::Load(k > 0 || self.is_inverse_ ? high : low, to_im);
        if (k == 0 && self.is_inverse_) a.im = b.im = hn::Zero(D());
        self.Mix(a, b, {hn::Set(D(), self.re_[k]), hn::Set(D(), self.im_[k])});
        Ring::Store(b, high, to_im);
        Ring::Store(a, low, to_im);
      }
    }
  }

  static void Along(const Tangles& tangles, const Line from, const Line to) {
    const Untangler self(tangles);
    for (void* plane : {from.re, from.im}) {
      if (!self.is_inverse_) static_cast<T*>(plane)[self.half_] = *static_cast<T*>(plane);
    }
    for (int k = 0; 2 * k <= self.half_; k += Ring::kLanes) {
      const int mirror = self.half_ - k - (Ring::kLanes - 1);
      Point a = Load(from, k);
      Point b = Reversed(Load(from, mirror));
      if (k == 0 && self.is_inverse_) {
        a.im = hn::IfThenZeroElse(hn::FirstN(D(), 1), a.im);
        b.im = hn::IfThenZeroElse(hn::FirstN(D(), 1), b.im);
      }
      self.Mix(a, b, Ring::Load(self.re_ + k, self.im_ - self.re_));
      Store(Reversed(b), to, mirror);
      Store(a, to, k);
    }
  }

 private:
  using Ring = ComplexRing<T>;
  using D = typename Ring::D;
  using Point = typename Ring::Point;

  explicit Untangler(const Tangles& tangles)
      : gain_(hn::Set(D(), static_cast<T>(tangles.scale))),
        re_(static_cast<const T*>(tangles.factors.re)),
        im_(static_cast<const T*>(tangles.factors.im)),
        half_(tangles.half),
        is_inverse_(tangles.is_inverse) {}

  static HWY_INLINE Point Load(Line x, int64_t k) {
    const T* re = static_cast<T*>(x.re);
    return x.im != nullptr ? Ring::Load(re + k, ToIm<T>(x)) : Ring::LoadPaired(re + 2 * k);
  }
  static HWY_INLINE void Store(Point z, Line x, int64_t k) {
    T* re = static_cast<T*>(x.re);
    x.im != nullptr ? Ring::Store(z, re + k, ToIm<T>(x)) : Ring::StorePaired(z, re + 2 * k);
  }
  static HWY_INLINE Point Reversed(Point z) {
    return {hn::Reverse(D(), z.re), hn::Reverse(D(), z.im)};
  }

  HWY_INLINE void Mix(Point& a, Point& b, Point factor) const {
    const Point even = {a.re + b.re, a.im - b.im};
    const Point odd = Ring::Times({a.re - b.re, a.im + b.im}, factor);
    a = {hn::MulAdd(even.re, gain_, odd.re), hn::MulAdd(even.im, gain_, odd.im)};
    b = {hn::MulSub(even.re, gain_, odd.re), hn::NegMulAdd(even.im, gain_, odd.im)};
  }

  typename Ring::V gain_;
  const T* re_;
  const T* im_;
  int half_;
  bool is_inverse_;
};

template <typename T>
constexpr void AddFloat(Transforms& transforms) {
  transforms.across[kTypeOf<T>] = Fft<ComplexRing<T>>::Across;
  transforms.along[kTypeOf<T>] = Fft<ComplexRing<T>>::Along;
  transforms.untangle_across[kTypeOf<T>] = Untangler<T>::Across;
  transforms.untangle_along[kTypeOf<T>] = Untangler<T>::Along;
}

constexpr Transforms kTransforms = [] {
  using Narrow = Fft<ModularRing<Residues32<true>>>;
  using Full = Fft<ModularRing<Residues32<false>>>;
  Transforms transforms = {};
  AddFloat<float>(transforms);
  AddFloat<double>(transforms);
  transforms.across[kTypeOf<uint32_t>] = [](const FftSchedule& schedule, Points work, Points bins) {
    (schedule.modulus <= INT32_MAX ? Narrow::Across : Full::Across)(schedule, work, bins);
  };
  transforms.along[kTypeOf<uint32_t>] = [](const FftSchedule& schedule, Line samples, void* work,
                                           Line bins) {
    (schedule.modulus <= INT32_MAX ? Narrow::Along : Full::Along)(schedule, samples, work, bins);
  };
  transforms.across[kTypeOf<uint64_t>] = Fft<ModularRing<ScalarResidues<uint64_t>>>::Across;
  transforms.along[kTypeOf<uint64_t>] = Fft<ModularRing<ScalarResidues<uint64_t>>>::Along;
  return transforms;
}();

const Transforms& MakeTransforms() { return kTransforms; }

}  // namespace
}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavekiln::cpu {
const Transforms& TransformsFor(int64_t target) { return WK_CALL_FOR(target, MakeTransforms); }
}  // namespace wavekiln::cpu
#endif

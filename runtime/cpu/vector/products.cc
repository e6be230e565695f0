// Transforms of rows that lie side by side, and the table of all that multiplies and adds.

#include "wavekiln/runtime/cpu/vector/targets.h"

#include <algorithm>
#include <numbers>
#include <type_traits>
#include <utility>

#include "wavekiln/graph/residues.h"

#define HWY_TARGET_INCLUDE "wavekiln/runtime/cpu/vector/products.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "wavekiln/runtime/cpu/vector/dot-inl.h"
#include "wavekiln/runtime/cpu/vector/rings-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {
namespace {

// Hides where a pointer is from. Otherwise the compiler keeps the address of each point of a
// butterfly in a variable of its own, and runs out of registers.
template <typename T>
HWY_INLINE T* Opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}
template <typename T>
HWY_INLINE T* Advance(T*& pointer, int64_t stride) {
  return pointer = Opaque(pointer + stride);
}

template <typename T>
ptrdiff_t ToIm(const Points& x) {
  return static_cast<T*>(x.im) - static_cast<T*>(x.re);
}

template <typename Ring>
class Fft {
 public:
  static void Run(const FftSchedule& schedule, Points work, Points bins) {
    const Fft fft(schedule, work, bins);
    fft.Descend(0, 0);
    fft.Dispatch<true>(schedule.stages.back(), 0, 0);
  }

 private:
  using Part = typename Ring::Part;
  using Point = typename Ring::Point;
  using Stage = FftSchedule::Stage;

  // What stays in the first cache.
  static constexpr int64_t kNearBytes = 16 << 10;

  Fft(const FftSchedule& schedule, Points work, Points bins)
      : schedule_(schedule), work_(work), bins_(bins) {}

  // All stages but the last, from this one on, for its block at `first`. Depth first, until the
  // block is near.
  void Descend(size_t number, int first) const {
    const size_t last = schedule_.stages.size() - 1;
    if (number == last) return;
    const Stage& stage = schedule_.stages[number];
    const int end = first + stage.radix * stage.span;
    if (int64_t{end - first} * work_.lanes * Ring::kParts * int64_t{sizeof(Part)} <= kNearBytes) {
      for (; number < last; ++number) Dispatch<false>(schedule_.stages[number], first, end);
      return;
    }
    Dispatch<false>(stage, first, end);
    for (; first < end; first += stage.span) Descend(number + 1, first);
  }

  template <bool kIsLast>
  void Dispatch(const Stage& stage, int first, int end) const {
    if (stage.radix == 2) return RunStage<2, kIsLast>(stage, first, end);
    if (stage.radix == 3) return RunStage<3, kIsLast>(stage, first, end);
    if (stage.radix == 4) return RunStage<4, kIsLast>(stage, first, end);
    if constexpr (Ring::kParts == 2) {
      if (stage.radix == 5) return RunStage<5, kIsLast>(stage, first, end);
      if (stage.radix == 7) return RunStage<7, kIsLast>(stage, first, end);
      if (stage.radix == 8) return RunStage<8, kIsLast>(stage, first, end);
      RunStage<0, kIsLast>(stage, first, end);
    }
  }

  // The last stage takes all points, needs no twiddles, and puts the bins in order. The others work
  // in place on the points from `first` to `end`.
  template <int kRadix, bool kIsLast>
  HWY_NOINLINE void RunStage(const Stage stage, int first, int end) const {
    const Ring ring(schedule_.modulus);
    const Points out = kIsLast ? bins_ : work_;
    Part* const source = static_cast<Part*>(work_.re);
    const ptrdiff_t in_im = ToIm<Part>(work_);
    const ptrdiff_t out_im = ToIm<Part>(out);
    const int64_t pitch = work_.pitch;
    const int lanes = work_.lanes;
    const int radix = kRadix != 0 ? kRadix : stage.radix;
    const auto count = static_cast<int64_t>(schedule_.starts.size());
    const int64_t in_stride = stage.span * pitch;
    const int64_t out_stride = kIsLast ? count * out.pitch : in_stride;
    const auto butterfly = [&](const Part* from, Part* to, const Part* twiddles) HWY_ATTR {
      Point x[kRadix != 0 ? kRadix : kLargestRadix];
      for (int i = 0; i < radix; ++i)
        x[i] = ring.Load(i == 0 ? from : Advance(from, in_stride), in_im);
      ring.template Butterfly<kRadix>(x, static_cast<const Part*>(stage.roots), radix);
      ring.Store(x[0], to, out_im);
      for (int i = 1; i < radix; ++i) {
        ring.Store(kIsLast ? x[i] : ring.Times(x[i], twiddles + (i - 1) * Ring::kParts),
                   Advance(to, out_stride), out_im);
      }
    };
    for (int lane = 0; lane < lanes; lane += Ring::kLanes) {
      if constexpr (kIsLast) {
        Part* to = static_cast<Part*>(out.re) + lane;
        for (const int32_t start : schedule_.starts)
          butterfly(source + lane + start * pitch, std::exchange(to, to + out.pitch), nullptr);
      }
      for (int block = first; !kIsLast && block < end; block += radix * stage.span) {
        const auto* twiddles = static_cast<const Part*>(stage.twiddles);
        for (Part *at = source + lane + block * pitch, *last = at + in_stride; at != last;
             at += pitch)
          butterfly(at, at, std::exchange(twiddles, twiddles + (radix - 1) * Ring::kParts));
      }
    }
  }

  const FftSchedule& schedule_;
  const Points work_;
  const Points bins_;
};

template <typename T>
void Untangle(const Points x, int half, const void* factors, double scale) {
  using Ring = ComplexRing<T>;
  const typename Ring::V gain = hn::Set(typename Ring::D(), static_cast<T>(scale));
  const ptrdiff_t to_im = ToIm<T>(x);
  for (int lane = 0; lane < x.lanes; lane += Ring::kLanes) {
    T* low = static_cast<T*>(x.re) + lane;
    T* high = low + half * x.pitch;
    for (int k = 0; 2 * k <= half; ++k, low += x.pitch, high -= x.pitch) {
      const typename Ring::Point a = Ring::Load(low, to_im);
      const typename Ring::Point b = Ring::Load(high, to_im);
      const typename Ring::Point even = {(a.re + b.re) * gain, (a.im - b.im) * gain};
      const typename Ring::Point odd =
          Ring::Times({a.re - b.re, a.im + b.im}, static_cast<const T*>(factors) + 2 * k);
      Ring::Store({even.re - odd.re, odd.im - even.im}, high, to_im);
      Ring::Store(Ring::Add(even, odd), low, to_im);
    }
  }
}

template <typename T>
constexpr void AddFloat(Products& products) {
  products.dot[kTypeOf<T>] = Dot<T>::Run;
  products.fft[kTypeOf<T>] = Fft<ComplexRing<T>>::Run;
  products.untangle[kTypeOf<T>] = Untangle<T>;
}

constexpr Products kProducts = [] {
  Products products = {};
  AddFloat<float>(products);
  AddFloat<double>(products);
  products.fft[kTypeOf<uint32_t>] = Fft<ModularRing<Residues32>>::Run;
  products.fft[kTypeOf<uint64_t>] = Fft<ModularRing<ScalarResidues<uint64_t>>>::Run;
  return products;
}();

const Products& MakeProducts() { return kProducts; }

}  // namespace
}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavekiln::cpu {
const Products& ProductsFor(int64_t target) { return WK_CALL_FOR(target, MakeProducts); }
}  // namespace wavekiln::cpu
#endif

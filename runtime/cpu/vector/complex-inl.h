// The arithmetic of complex points, and their butterflies, once for each of Highway's targets.
// A Point holds one point of as many rows as a vector has lanes.

#include <hwy/highway.h>

#include <algorithm>
#include <numbers>

#include "wavekiln/runtime/cpu/vector/loops.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

template <typename T>
class ComplexRing {
 public:
  using Part = T;
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  struct Point {
    V re;
    V im;
  };
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kParts = 2;

  explicit ComplexRing(uint64_t = 0) {}

  static HWY_INLINE Point Load(const T* re, ptrdiff_t to_im) {
    return {hn::LoadU(D(), re), hn::LoadU(D(), re + to_im)};
  }
  static HWY_INLINE void Store(Point z, T* re, ptrdiff_t to_im) {
    hn::StoreU(z.re, D(), re);
    hn::StoreU(z.im, D(), re + to_im);
  }

  static HWY_INLINE Point LoadPaired(const T* pairs) {
    Point z;
    LoadPairs(D(), pairs, z.re, z.im);
    return z;
  }
  static HWY_INLINE void StorePaired(Point z, T* pairs) {
    hn::StoreInterleaved2(z.re, z.im, D(), pairs);
  }
  // Each lane takes a row of kCount real parts, and then as many imaginary ones.
  template <int kCount>
  static HWY_INLINE void LoadAcross(const T* const* rows, Point* x) {
    V parts[2][kCount];
    for (int i = 0; i < 2; ++i) LoadColumns<kCount>(D(), rows, i * kCount, parts[i]);
    WK_UNROLL for (int j = 0; j < kCount; ++j) x[j] = {parts[0][j], parts[1][j]};
  }
  static HWY_INLINE Point Spread(const T* factor) {
    return {hn::Set(D(), factor[0]), hn::Set(D(), factor[1])};
  }

  static HWY_INLINE Point Add(Point a, Point b) { return {a.re + b.re, a.im + b.im}; }
  static HWY_INLINE Point Sub(Point a, Point b) { return {a.re - b.re, a.im - b.im}; }
  static HWY_INLINE Point Times(Point z, Point w) {
    return {hn::NegMulAdd(z.im, w.im, z.re * w.re), hn::MulAdd(z.re, w.im, z.im * w.re)};
  }

  // In place. With a kRadix of 0, `radix` is any odd number.
  template <int kRadix>
  static HWY_INLINE void Butterfly(Point* x, const T* roots, int radix) {
    if constexpr (kRadix == 2) {
      Join(x[0], x[1], x[0], x[1]);
    } else if constexpr (kRadix == 4) {
      Four(x[0], x[1], x[2], x[3]);
    } else if constexpr (kRadix == 8) {
      Eight(x);
    } else if constexpr (kRadix == 16) {
      Sixteen(x, roots);
    } else if constexpr (kRadix != 0) {
      Odd<kRadix>(x, roots);
    } else {
      AnyOdd(x, roots, radix);
    }
  }

 private:
  // a + b and a - b.
  static HWY_INLINE void Join(Point a, Point b, Point& sum, Point& difference) {
    sum = Add(a, b);
    difference = Sub(a, b);
  }
  // a - ib and a + ib.
  static HWY_INLINE void JoinTurned(Point a, Point b, Point& minus, Point& plus) {
    minus = {a.re + b.im, a.im - b.re};
    plus = {a.re - b.im, a.im + b.re};
  }
  // a + cb, for a real c.
  static HWY_INLINE Point AddScaled(Point a, Point b, T c) {
    return {hn::MulAdd(b.re, hn::Set(D(), c), a.re), hn::MulAdd(b.im, hn::Set(D(), c), a.im)};
  }

  static HWY_INLINE void Four(Point& a, Point& b, Point& c, Point& d) {
    const Point even = Sub(a, c);
    const Point odd = Sub(b, d);
    Join(Add(a, c), Add(b, d), a, c);
    JoinTurned(even, odd, b, d);
  }

  static HWY_INLINE void Eight(Point* x) {
    constexpr T kHalfRoot = std::numbers::sqrt2 / 2;
    Point e[] = {x[0], x[2], x[4], x[6]};
    Point o[] = {x[1], x[3], x[5], x[7]};
    Four(e[0], e[1], e[2], e[3]);
    Four(o[0], o[1], o[2], o[3]);
    Join(e[0], o[0], x[0], x[4]);
    JoinTurned(e[2], o[2], x[2], x[6]);
    const Point first = {o[1].re + o[1].im, o[1].im - o[1].re};
    const Point third = {o[3].re - o[3].im, o[3].re + o[3].im};
    x[1] = AddScaled(e[1], first, kHalfRoot);
    x[5] = AddScaled(e[1], first, -kHalfRoot);
    x[3] = AddScaled(e[3], third, -kHalfRoot);
    x[7] = AddScaled(e[3], third, kHalfRoot);
  }

  static HWY_INLINE void Sixteen(Point* x, const T* roots) {
    Point y[4][4];
    WK_UNROLL for (int j = 0; j < 4; ++j) {
      Four(x[j], x[j + 4], x[j + 8], x[j + 12]);
      WK_UNROLL for (int k = 0; k < 4; ++k) {
        const Point z = x[j + 4 * k];
        y[k][j] = j * k == 0   ? z
                  : j * k == 4 ? Point{z.im, hn::Neg(z.re)}
                               : Times(z, Spread(roots + 2 * j * k));
      }
    }
    WK_UNROLL for (int k = 0; k < 4; ++k) {
      Four(y[k][0], y[k][1], y[k][2], y[k][3]);
      WK_UNROLL for (int j = 0; j < 4; ++j) x[k + 4 * j] = y[k][j];
    }
  }

  // Points j and radix - j meet the same cosine, and opposite sines.
  template <int kRadix>
  static HWY_INLINE void Odd(Point* x, const T* roots) {
    Point sums[kRadix / 2];
    Point differences[kRadix / 2];
    const Point first = x[0];
    WK_UNROLL for (int j = 1; j <= kRadix / 2; ++j) {
      Join(x[j], x[kRadix - j], sums[j - 1], differences[j - 1]);
      x[0] = Add(x[0], sums[j - 1]);
    }
    WK_UNROLL for (int k = 1; k <= kRadix / 2; ++k) {
      const V sine = hn::Set(D(), roots[2 * k + 1]);
      Point even = AddScaled(first, sums[0], roots[2 * k]);
      Point odd = {differences[0].re * sine, differences[0].im * sine};
      WK_UNROLL for (int j = 2; j <= kRadix / 2; ++j) {
        const int power = j * k % kRadix;
        even = AddScaled(even, sums[j - 1], roots[2 * power]);
        odd = AddScaled(odd, differences[j - 1], roots[2 * power + 1]);
      }
      JoinTurned(even, odd, x[kRadix - k], x[k]);
    }
  }

  // The same in loops. Three outputs and their mirrors at a time hide the wait for each sum.
  static HWY_NOINLINE void AnyOdd(Point* x, const T* roots, int radix) {
    constexpr int kAtOnce = 3;
    const int half = radix / 2;
    Point sums[kLargestRadix / 2];
    Point differences[kLargestRadix / 2];
    const Point first = x[0];
    Point total = first;
    for (int j = 0; j < half; ++j) {
      Join(x[j + 1], x[radix - 1 - j], sums[j], differences[j]);
      total = Add(total, sums[j]);
    }
    x[0] = total;
    for (int next = 1; next <= half; next += kAtOnce) {
      const int k = std::min(next, half + 1 - kAtOnce);
      Point even[kAtOnce];
      Point odd[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        even[i] = first;
        odd[i] = {hn::Zero(D()), hn::Zero(D())};
      }
      const T* root = roots + 2 * (k - 1);
      for (int j = 0; j < half; ++j, root += 2 * half) {
        for (int i = 0; i < kAtOnce; ++i) {
          even[i] = AddScaled(even[i], sums[j], root[2 * i]);
          odd[i] = AddScaled(odd[i], differences[j], root[2 * i + 1]);
        }
      }
      for (int i = 0; i < kAtOnce; ++i) JoinTurned(even[i], odd[i], x[radix - k - i], x[k + i]);
    }
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

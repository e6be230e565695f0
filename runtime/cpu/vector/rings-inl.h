// The arithmetic of a transform's points, and its butterflies, once for each of Highway's targets.
// A Point holds one point of as many rows as a vector has lanes.

#include <hwy/highway.h>

#include <numbers>
#include <type_traits>

#include "wavekiln/graph/residues.h"
#include "wavekiln/runtime/cpu/vector/loops.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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

  static HWY_INLINE Point Add(Point a, Point b) { return {a.re + b.re, a.im + b.im}; }
  static HWY_INLINE Point Sub(Point a, Point b) { return {a.re - b.re, a.im - b.im}; }
  static HWY_INLINE Point Times(Point z, const T* factor) {
    const V re = hn::Set(D(), factor[0]);
    const V im = hn::Set(D(), factor[1]);
    return {hn::NegMulAdd(z.im, im, z.re * re), hn::MulAdd(z.re, im, z.im * re)};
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
    } else {
      Odd<kRadix>(x, roots, kRadix != 0 ? kRadix : radix);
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

  // Points j and radix - j meet the same cosine, and opposite sines.
  template <int kRadix>
  static HWY_INLINE void Odd(Point* x, const T* roots, int radix) {
    Point sums[(kRadix != 0 ? kRadix : kLargestRadix) / 2];
    Point differences[(kRadix != 0 ? kRadix : kLargestRadix) / 2];
    const Point first = x[0];
    for (int j = 1; 2 * j < radix; ++j) {
      Join(x[j], x[radix - j], sums[j - 1], differences[j - 1]);
      x[0] = Add(x[0], sums[j - 1]);
    }
    for (int k = 1; 2 * k < radix; ++k) {
      const V sine = hn::Set(D(), roots[2 * k + 1]);
      Point even = AddScaled(first, sums[0], roots[2 * k]);
      Point odd = {differences[0].re * sine, differences[0].im * sine};
      for (int j = 2, power = k; 2 * j < radix; ++j) {
        power += power + k < radix ? k : k - radix;
        even = AddScaled(even, sums[j - 1], roots[2 * power]);
        odd = AddScaled(odd, differences[j - 1], roots[2 * power + 1]);
      }
      JoinTurned(even, odd, x[radix - k], x[k]);
    }
  }
};

// Montgomery's arithmetic, as graph/residues.h has it, a lane at a time.
template <typename T>
class ScalarResidues {
 public:
  using Part = T;
  using Point = T;
  static constexpr int kLanes = 1;

  explicit ScalarResidues(uint64_t modulus)
      : modulus_(modulus), inverse_(WrappingInverse(modulus)) {}

  static T Load(const T* at, ptrdiff_t) { return *at; }
  static void Store(T z, T* at, ptrdiff_t) { *at = z; }

  T Add(T a, T b) const { return Sub(a, modulus_ - b); }
  T Sub(T a, T b) const { return a - b + (modulus_ & -static_cast<T>(a < b)); }
  T Times(T x, const T* factor) const {
    return Sub(High(x, *factor), High(x * (*factor * inverse_), modulus_));
  }

 private:
  static T High(T a, T b) {
    return std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>{a} * b >> 8 * sizeof(T);
  }

  T modulus_;
  T inverse_;
};

#if HWY_TARGET == HWY_SCALAR
using Residues32 = ScalarResidues<uint32_t>;
#else
class Residues32 {
 public:
  using Part = uint32_t;
  using D = hn::ScalableTag<uint32_t>;
  using Point = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());

  explicit Residues32(uint64_t modulus)
      : modulus_(hn::Set(D(), modulus)), inverse_(WrappingInverse(modulus)) {}

  static HWY_INLINE Point Load(const Part* at, ptrdiff_t) { return hn::LoadU(D(), at); }
  static HWY_INLINE void Store(Point z, Part* at, ptrdiff_t) { hn::StoreU(z, D(), at); }

  HWY_INLINE Point Add(Point a, Point b) const { return Sub(a, modulus_ - b); }
  HWY_INLINE Point Sub(Point a, Point b) const {
    return a - b + hn::IfThenZeroElse(hn::Eq(hn::Max(a, b), a), modulus_);
  }
  HWY_INLINE Point Times(Point x, const Part* factor) const {
    const Point multiple = x * hn::Set(D(), *factor * inverse_);
    return Sub(High(x, hn::Set(D(), *factor)), High(multiple, modulus_));
  }

 private:
  // All lanes of `b` are equal.
  static HWY_INLINE Point High(Point a, Point b) {
    const hn::RepartitionToWide<D> wide;
    const Point odd = hn::BitCast(D(), hn::ShiftRight<32>(hn::BitCast(wide, a)));
    return hn::OddEven(hn::BitCast(D(), hn::MulEven(odd, b)),
                       hn::BitCast(D(), hn::ShiftRight<32>(hn::MulEven(a, b))));
  }

  Point modulus_;
  Part inverse_;
};
#endif

template <typename Residues>
class ModularRing : public Residues {
 public:
  using Residues::Add;
  using Residues::Sub;
  using Residues::Times;
  using typename Residues::Part;
  using typename Residues::Point;
  static constexpr int kParts = 1;

  explicit ModularRing(uint64_t modulus) : Residues(modulus) {}

  template <int kRadix>
  HWY_INLINE void Butterfly(Point* x, const Part* roots, int) const {
    const Point a = x[0];
    const Point b = x[1];
    if constexpr (kRadix == 2) {
      x[0] = Add(a, b);
      x[1] = Sub(a, b);
    } else if constexpr (kRadix == 3) {
      // The three roots add up to 0.
      const Point turned = Times(Sub(b, x[2]), roots + 1);
      x[0] = Add(Add(a, b), x[2]);
      x[1] = Add(Sub(a, x[2]), turned);
      x[2] = Sub(Sub(a, b), turned);
    } else {
      const Point sums[] = {Add(a, x[2]), Add(b, x[3])};
      const Point even = Sub(a, x[2]);
      const Point odd = Times(Sub(b, x[3]), roots + 1);
      x[0] = Add(sums[0], sums[1]);
      x[1] = Add(even, odd);
      x[2] = Sub(sums[0], sums[1]);
      x[3] = Sub(even, odd);
    }
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Montgomery's arithmetic, as graph/residues.h has it, and its butterflies, once for each of
// Highway's targets.

#include <hwy/highway.h>

#include <type_traits>

#include "wavekiln/graph/residues.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

// A lane at a time.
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
  template <int kCount>
  static void LoadAcross(const T* const* rows, T* x) {
    for (int j = 0; j < kCount; ++j) x[j] = rows[0][j];
  }
  static T Spread(const T* factor) { return *factor; }

  T Add(T a, T b) const { return Sub(a, modulus_ - b); }
  T Sub(T a, T b) const { return a - b + (modulus_ & -static_cast<T>(a < b)); }
  T Times(T x, T factor) const {
    return Sub(High(x, factor), High(x * (factor * inverse_), modulus_));
  }

 private:
  static T High(T a, T b) {
    return std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>{a} * b >> 8 * sizeof(T);
  }

  T modulus_;
  T inverse_;
};

#if HWY_TARGET == HWY_SCALAR
template <bool kIsNarrow>
using Residues32 = ScalarResidues<uint32_t>;
#else
// A narrow modulus is below 2^31, so that of two candidates the one that has wrapped is the
// greater.
template <bool kIsNarrow>
class Residues32 {
 public:
  using Part = uint32_t;
  using D = hn::ScalableTag<uint32_t>;
  using Point = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());

  // Its even lanes stand for all.
  struct Uniform {
    Point value;
  };

  explicit Residues32(uint64_t modulus)
      : modulus_(hn::Set(D(), modulus)), inverse_(hn::Set(D(), WrappingInverse(modulus))) {}

  static HWY_INLINE Point Load(const Part* at, ptrdiff_t) { return hn::LoadU(D(), at); }
  static HWY_INLINE void Store(Point z, Part* at, ptrdiff_t) { hn::StoreU(z, D(), at); }
  template <int kCount>
  static HWY_INLINE void LoadAcross(const Part* const* rows, Point* x) {
    LoadColumns<kCount>(D(), rows, 0, x);
  }
  static HWY_INLINE Uniform Spread(const Part* factor) { return {hn::Set(D(), *factor)}; }

  HWY_INLINE Point Add(Point a, Point b) const {
    return kIsNarrow ? hn::Min(a + b, a + b - modulus_) : Sub(a, modulus_ - b);
  }
  HWY_INLINE Point Sub(Point a, Point b) const {
    if (kIsNarrow) return hn::Min(a - b, a - b + modulus_);
    return a - b + hn::IfThenZeroElse(hn::Eq(hn::Max(a, b), a), modulus_);
  }
  HWY_INLINE Point Times(Point x, Uniform factor) const {
    return Product(x, factor.value, factor.value);
  }
  HWY_INLINE Point Times(Point x, Point factors) const {
    return Product(x, factors, hn::DupOdd(factors));
  }

 private:
  static HWY_INLINE Point Wide(Point a, Point b) { return hn::BitCast(D(), hn::MulEven(a, b)); }
  static HWY_INLINE Point Highs(Point even, Point odd) {
    return hn::OddEven(odd, hn::DupOdd(even));
  }

  HWY_INLINE Point Product(Point x, Point even_factors, Point odd_factors) const {
    const Point even = Wide(x, even_factors);
    const Point odd = Wide(hn::DupOdd(x), odd_factors);
    const Point even_multiple = Wide(Wide(even, inverse_), modulus_);
    const Point odd_multiple = Wide(Wide(odd, inverse_), modulus_);
    if (!kIsNarrow) return Sub(Highs(even, odd), Highs(even_multiple, odd_multiple));
    const Point difference = Highs(even - even_multiple, odd - odd_multiple);
    return hn::Min(difference, difference + modulus_);
  }

  Point modulus_;
  Point inverse_;
};
#endif

template <typename Residues>
class ModularRing : public Residues {
 public:
  using Residues::Add;
  using Residues::Spread;
  using Residues::Sub;
  using Residues::Times;
  using typename Residues::Part;
  using typename Residues::Point;
  static constexpr int kParts = 1;

  explicit ModularRing(uint64_t modulus) : Residues(modulus) {}

  static HWY_INLINE Point LoadPaired(const Part* at) { return Residues::Load(at, 0); }
  static HWY_INLINE void StorePaired(Point z, Part* at) { Residues::Store(z, at, 0); }

  // The roots are `kStep` apart.
  template <int kRadix, int kStep = 1>
  HWY_INLINE void Butterfly(Point* x, const Part* roots, int) const {
    if constexpr (kRadix == 3) {
      // The three roots add up to 0.
      const Point a = x[0];
      const Point b = x[1];
      const Point turned = Times(Sub(b, x[2]), Spread(roots + 1));
      x[0] = Add(Add(a, b), x[2]);
      x[1] = Add(Sub(a, x[2]), turned);
      x[2] = Sub(Sub(a, b), turned);
    } else if constexpr (kRadix > 1) {
      constexpr int kHalf = kRadix / 2;
      Point halves[2][kHalf];
      WK_UNROLL for (int j = 0; j < kHalf; ++j) {
        const Point difference = Sub(x[j], x[j + kHalf]);
        halves[0][j] = Add(x[j], x[j + kHalf]);
        halves[1][j] = j > 0 ? Times(difference, Spread(roots + j * kStep)) : difference;
      }
      Butterfly<kHalf, 2 * kStep>(halves[0], roots, 0);
      Butterfly<kHalf, 2 * kStep>(halves[1], roots, 0);
      WK_UNROLL for (int k = 0; k < kRadix; ++k) x[k] = halves[k % 2][k / 2];
    }
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// A loop for each opcode and type. The compiler vectorizes those that are written on scalars.

#include "wavekiln/runtime/cpu/vector/targets.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#define HWY_TARGET_INCLUDE "wavekiln/runtime/cpu/vector/arithmetic.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "wavekiln/runtime/cpu/vector/sleef-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using enum Opcode;

// The result is an operand or lies apart from it, so no turn depends on another.
#if HWY_COMPILER_CLANG
#define WK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define WK_UNROLLED _Pragma("unroll 4")
#else
#define WK_INDEPENDENT _Pragma("GCC ivdep")
#define WK_UNROLLED _Pragma("GCC unroll 4")
#endif

// A bool is a byte of 0 or 1.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <auto kFunction, typename Result, typename A, typename B = void, typename C = void>
void Each(void* result, const void* a, const void* b, const void* c, int64_t count) {
  auto* out = static_cast<Stored<Result>*>(result);
  const auto* x = static_cast<const A*>(a);
  const auto* y = static_cast<const B*>(b);
  const auto* z = static_cast<const C*>(c);
  WK_INDEPENDENT WK_UNROLLED for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_void_v<B>) {
      out[i] = kFunction(x[i]);
    } else if constexpr (std::is_void_v<C>) {
      out[i] = kFunction(x[i], y[i]);
    } else {
      out[i] = kFunction(x[i], y[i], z[i]);
    }
  }
}

template <auto kFunction, typename Result, typename... Operands>
constexpr Arithmetic::Loop LoopOf(Result (*)(Operands...)) {
  return Each<kFunction, Result, Operands...>;
}
template <auto kFunction>
constexpr Arithmetic::Loop kLoop = LoopOf<kFunction>(kFunction);

template <auto kFunction, typename Result, typename A, typename B>
constexpr Arithmetic::Loop LoopWithOne(Result (*)(A, B)) {
  return [](void* result, const void* a, const void* b, const void*, int64_t count) HWY_ATTR {
    auto* out = static_cast<Stored<Result>*>(result);
    const auto* x = static_cast<const A*>(a);
    const B y = *static_cast<const B*>(b);
    WK_INDEPENDENT WK_UNROLLED for (int64_t i = 0; i < count; ++i) out[i] = kFunction(x[i], y);
  };
}

// Conversions to an integer are selected away where the value does not fit.
template <typename To, typename From>
To Cast(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    const bool fits = x > static_cast<From>(std::numeric_limits<To>::min()) &&
                      x < static_cast<From>(std::numeric_limits<To>::max());
    return static_cast<To>(fits ? x : 0);
  } else if constexpr (std::is_same_v<To, double> && std::is_integral_v<From> &&
                       sizeof(From) == 8) {
    // Few processors convert these as vectors. Each half goes into the low bits of a large number.
    constexpr uint64_t kSign = std::is_signed_v<From> ? uint64_t{1} << 63 : 0;
    const uint64_t bits = static_cast<uint64_t>(x) ^ kSign;
    const auto high = std::bit_cast<double>(std::bit_cast<uint64_t>(0x1p84) | bits >> 32);
    const auto low = std::bit_cast<double>(std::bit_cast<uint64_t>(0x1p52) | (bits & UINT32_MAX));
    return high - (0x1p84 + 0x1p52 + static_cast<double>(kSign)) + low;
  } else {
    return static_cast<To>(x);
  }
}

template <typename T>
T Select(uint8_t condition, T a, T b) {
  return condition != 0 ? a : b;
}
template <typename T>
bool Less(T a, T b) {
  return a < b;
}
template <typename T>
bool Equal(T a, T b) {
  return a == b;
}

template <typename T>
struct Integer {
  using U = std::make_unsigned_t<T>;
  using Wide = std::common_type_t<U, unsigned>;  // It wraps, where int would overflow.
  static constexpr int kCountMask = 8 * sizeof(T) - 1;

  static Wide Bits(T x) { return static_cast<U>(x); }
  static T Add(T a, T b) { return Bits(a) + Bits(b); }
  static T Sub(T a, T b) { return Bits(a) - Bits(b); }
  static T Mul(T a, T b) { return Bits(a) * Bits(b); }
  static T Div(T a, T b) { return b == 0 ? 0 : a / b; }
  static T Neg(T a) { return Sub(0, a); }
  static T Abs(T a) { return a > 0 ? a : Neg(a); }
  static T Min(T a, T b) { return a < b ? a : b; }
  static T Max(T a, T b) { return a > b ? a : b; }
  static T And(T a, T b) { return a & b; }
  static T Or(T a, T b) { return a | b; }
  static T Xor(T a, T b) { return a ^ b; }
  static T ShiftLeft(T a, T count) { return Bits(a) << (count & kCountMask); }
  static T ShiftRight(T a, T count) { return a >> (count & kCountMask); }
  // A negative power is the truncated reciprocal.
  static T Pow(T base, T exponent) {
    T power = std::cmp_greater_equal(exponent, 0) || Abs(base) == 1;
    for (U bits = exponent; bits != 0; bits >>= 1, base = Mul(base, base))
      power = (bits & 1) != 0 ? Mul(power, base) : power;
    return power;
  }
};

template <typename T>
struct Float {
  static T Neg(T x) { return -x; }
  static T Abs(T x) { return std::abs(x); }
  static T Trunc(T x) { return std::trunc(x); }
  static T RoundEven(T x) { return std::rint(x); }
  static bool IsNan(T x) { return x != x; }
  static T CopySign(T size, T sign) { return std::copysign(size, sign); }
  static T Sqrt(T x) { return std::sqrt(x); }
};

bool Not(uint8_t x) { return x == 0; }
uint16_t LowHalf(uint32_t pair) { return pair; }
uint16_t HighHalf(uint32_t pair) { return pair >> 16; }
template <typename T>
T LowHalfAs(int32_t pair) {
  return static_cast<T>(pair << 16 >> 16);
}
template <typename T>
T HighHalfAs(int32_t pair) {
  return static_cast<T>(pair >> 16);
}
uint32_t Paired(uint16_t low, uint16_t high) { return low | uint32_t{high} << 16; }

// The compiler would load whole vectors, and then take them apart.
template <typename To, typename From>
void Widen(void* result, const void* a, const void*, const void*, int64_t count) {
  const hn::ScalableTag<To> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  auto* out = static_cast<To*>(result);
  const auto* x = static_cast<const From*>(a);
  int64_t i = 0;
  WK_UNROLLED for (; i + kLanes <= count; i += kLanes)
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(hn::Rebind<From, decltype(d)>(), x + i)), d, out + i);
  for (; i < count; ++i) out[i] = x[i];
}

// The compiler would widen each operand, and narrow the product.
template <bool kHasOne>
void MulHighs(void* result, const void* a, const void* b, const void*, int64_t count) {
  auto* out = static_cast<uint32_t*>(result);
  const auto* x = static_cast<const uint32_t*>(a);
  const auto* y = static_cast<const uint32_t*>(b);
  const uint32_t one = *y;
  int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<uint32_t> d;
  for (constexpr int64_t kLanes = hn::MaxLanes(d); i + kLanes <= count; i += kLanes) {
    const auto p = hn::LoadU(d, x + i);
    const auto q = kHasOne ? hn::Set(d, one) : hn::LoadU(d, y + i);
    const auto odd = hn::BitCast(d, hn::MulEven(hn::DupOdd(p), hn::DupOdd(q)));
    hn::StoreU(hn::OddEven(odd, hn::DupOdd(hn::BitCast(d, hn::MulEven(p, q)))), d, out + i);
  }
#endif
  for (; i < count; ++i) out[i] = uint64_t{x[i]} * (kHasOne ? one : y[i]) >> 32;
}

template <Opcode kOpcode, typename V>
HWY_INLINE V OnVectors(V a, V b) {
  if constexpr (kOpcode == kAdd) return hn::Add(a, b);
  if constexpr (kOpcode == kSub) return hn::Sub(a, b);
  if constexpr (kOpcode == kMul) return hn::Mul(a, b);
  if constexpr (kOpcode == kDiv) return hn::Div(a, b);
  return hn::IfThenElse(hn::Or(kOpcode == kMin ? hn::Lt(a, b) : hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

// Stores value(d, step, i) at each element i, a vector of them at a time.
template <typename T, typename Value>
HWY_INLINE void ForVectors(void* result, Tile tile, Value value) {
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 1> one;
  constexpr int kLanes = hn::MaxLanes(d);
  auto* const out = static_cast<T*>(result);
  const auto put = [&](auto tag, int step, int64_t i)
                       HWY_ATTR { hn::StoreU(value(tag, step, i), tag, out + i); };
  // Rows' tiles are this narrow, where an inner loop would cost more than its work.
  if (tile.lanes == kLanes) {
    WK_UNROLLED for (int step = 0; step < tile.steps; ++step) put(d, step, int64_t{step} * kLanes);
    return;
  }
  if (tile.lanes == 2 * kLanes) {
    for (int step = 0; step < tile.steps; ++step) {
      for (int i = 0; i < 2; ++i) put(d, step, (int64_t{step} * 2 + i) * kLanes);
    }
    return;
  }
  int64_t i = 0;
  for (int step = 0; step < tile.steps; ++step) {
    const int64_t end = i + tile.lanes;
    for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
      for (int j = 0; j < 4; ++j) put(d, step, i + j * kLanes);
    }
    for (; i + kLanes <= end; i += kLanes) put(d, step, i);
    for (; i < end; ++i) put(one, step, i);
  }
}

template <bool kIsByStep, typename D>
HWY_INLINE hn::Vec<D> Fetch(D d, const void* operand, int step, int64_t i) {
  const auto* values = static_cast<const hn::TFromD<D>*>(operand);
  return kIsByStep ? hn::Set(d, values[step]) : hn::LoadU(d, values + i);
}

// Operand `kByStep` has one element for each step; with -1, neither does.
template <typename T, Opcode kOpcode, int kByStep>
void FloatByStep(void* result, const void* a, const void* b, Tile tile) {
  ForVectors<T>(result, tile, [=](auto d, int step, int64_t i) HWY_ATTR {
    return OnVectors<kOpcode>(Fetch<kByStep == 0>(d, a, step, i),
                              Fetch<kByStep == 1>(d, b, step, i));
  });
}

template <typename T, Opcode kOpcode>
void FloatEach(void* result, const void* a, const void* b, const void*, int64_t count) {
  FloatByStep<T, kOpcode, -1>(result, a, b, {1, static_cast<int>(count)});
}

template <typename T, Opcode kOpcode, bool kIsByStep>
void TwoProducts(void* result, const std::array<const void*, 4>& operands, Tile tile) {
  ForVectors<T>(result, tile, [x = operands](auto d, int step, int64_t i) HWY_ATTR {
    return OnVectors<kOpcode>(Fetch<false>(d, x[0], step, i) * Fetch<kIsByStep>(d, x[1], step, i),
                              Fetch<false>(d, x[2], step, i) * Fetch<kIsByStep>(d, x[3], step, i));
  });
}

template <typename T, bool kIsByStep>
void ComplexProduct(void* re, void* im, const std::array<const void*, 4>& operands, Tile tile) {
  ForVectors<T>(re, tile, [x = operands, im](auto tag, int step, int64_t i) HWY_ATTR {
    const auto a = Fetch<false>(tag, x[0], step, i);
    const auto b = Fetch<kIsByStep>(tag, x[1], step, i);
    const auto c = Fetch<false>(tag, x[2], step, i);
    const auto d = Fetch<kIsByStep>(tag, x[3], step, i);
    hn::StoreU(a * d + c * b, tag, static_cast<T*>(im) + i);
    return a * b - c * d;
  });
}

// The last elements go through a whole vector too, so that a value does not depend on its place.
template <typename T, typename Function>
void Transcendental(void* result, const void* a, const void* b, const void*, int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  auto* out = static_cast<T*>(result);
  const auto* x = static_cast<const T*>(a);
  const auto* y = b != nullptr ? static_cast<const T*>(b) : x;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    hn::StoreU(Function()(hn::LoadU(d, x + i), hn::LoadU(d, y + i)), d, out + i);
  if (i == count) return;
  T last[2][kLanes] = {};
  std::copy(x + i, x + count, last[0]);
  std::copy(y + i, y + count, last[1]);
  hn::StoreU(Function()(hn::LoadU(d, last[0]), hn::LoadU(d, last[1])), d, last[0]);
  std::copy_n(last[0], count - i, out + i);
}

class Table : public Arithmetic {
 public:
  Table() : Arithmetic() {
    AddIntegers<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>();
    AddFloat<float>();
    AddFloat<double>();
    AddCasts<bool>();
    SetWidening<float, double>();
    SetWidening<int32_t, int64_t, uint64_t>();
    SetWidening<uint32_t, uint64_t, int64_t>();
    SetWidening<int16_t, int32_t, uint32_t>();
    SetWidening<uint16_t, uint32_t, int32_t>();
    SetWidening<uint8_t, uint32_t, int32_t>();
    cast[kTypeOf<bool>][kTypeOf<uint32_t>] = Widen<uint32_t, uint8_t>;
    Set<bool>(kSelect, kLoop<Select<uint8_t>>);
    Set<bool>(kAnd, kLoop<Integer<uint8_t>::And>);
    Set<bool>(kOr, kLoop<Integer<uint8_t>::Or>);
    Set<bool>(kNot, kLoop<Not>);
    Set<uint32_t>(kBitcast, cast[kTypeOf<uint32_t>][kTypeOf<uint32_t>]);
    Set<float>(kBitcast, cast[kTypeOf<uint32_t>][kTypeOf<uint32_t>]);
    Set<uint32_t>(kMulHigh, MulHighs<false>);
    apply_with_one[static_cast<int>(kMulHigh)][kTypeOf<uint32_t>] = MulHighs<true>;
    Set<int16_t>(kReal, kLoop<LowHalf>);
    Set<int16_t>(kImag, kLoop<HighHalf>);
    Set<int32_t>(kReal, kLoop<LowHalfAs<int32_t>>);
    Set<int32_t>(kImag, kLoop<HighHalfAs<int32_t>>);
    Set<float>(kReal, kLoop<LowHalfAs<float>>);
    Set<float>(kImag, kLoop<HighHalfAs<float>>);
    Set<int16_t>(kComplex, kLoop<Paired>);
  }

 private:
  template <typename T>
  void Set(Opcode opcode, Loop loop) {
    apply[static_cast<int>(opcode)][kTypeOf<T>] = loop;
  }

  // Narrow integers are mostly widened first, so they do without the second loop.
  template <typename T, auto kFunction>
  void SetBinary(Opcode opcode) {
    Set<T>(opcode, kLoop<kFunction>);
    if constexpr (sizeof(T) >= 4)
      apply_with_one[static_cast<int>(opcode)][kTypeOf<T>] = LoopWithOne<kFunction>(kFunction);
  }

  template <typename From, typename To, typename... Alike>
  void SetWidening() {
    for (const int to : {kTypeOf<To>, kTypeOf<Alike>...}) cast[kTypeOf<From>][to] = Widen<To, From>;
  }

  template <typename From, typename... To>
  void AddCastsTo() {
    ((cast[kTypeOf<From>][kTypeOf<To>] = kLoop<Cast<To, Stored<From>>>), ...);
  }
  template <typename From>
  void AddCasts() {
    AddCastsTo<From, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
               float, double>();
  }

  // Where the sign makes no difference, both types of a width share a loop.
  template <typename T>
  void AddInteger() {
    using U = std::make_unsigned_t<T>;
    AddCasts<T>();
    Set<T>(kSelect, kLoop<Select<U>>);
    SetBinary<T, Equal<U>>(kEqual);
    SetBinary<T, Integer<U>::Add>(kAdd);
    SetBinary<T, Integer<U>::Sub>(kSub);
    SetBinary<T, Integer<U>::Mul>(kMul);
    Set<T>(kDiv, kLoop<Integer<U>::Div>);
    Set<T>(kNeg, kLoop<Integer<U>::Neg>);
    SetBinary<T, Integer<U>::And>(kBitAnd);
    SetBinary<T, Integer<U>::Or>(kBitOr);
    SetBinary<T, Integer<U>::Xor>(kBitXor);
    SetBinary<T, Integer<U>::ShiftLeft>(kShiftLeft);
    SetBinary<T, Integer<T>::ShiftRight>(kShiftRight);
    SetBinary<T, Less<T>>(kLess);
    Set<T>(kAbs, kLoop<Integer<T>::Abs>);
    SetBinary<T, Integer<T>::Min>(kMin);
    SetBinary<T, Integer<T>::Max>(kMax);
    Set<T>(kPow, kLoop<Integer<T>::Pow>);
  }
  template <typename... T>
  void AddIntegers() {
    (AddInteger<T>(), ...);
  }

  template <typename T, Opcode... kOpcodes>
  void AddByStep() {
    (Set<T>(kOpcodes, FloatEach<T, kOpcodes>), ...);
    ((apply_by_step[static_cast<int>(kOpcodes)][kTypeOf<T>] = {FloatByStep<T, kOpcodes, 0>,
                                                               FloatByStep<T, kOpcodes, 1>}),
     ...);
  }

  template <typename T>
  void AddFloat() {
    AddCasts<T>();
    AddByStep<T, kAdd, kSub, kMul, kDiv, kMin, kMax>();
    two_products[kTypeOf<T>] = {{{TwoProducts<T, kAdd, false>, TwoProducts<T, kAdd, true>},
                                 {TwoProducts<T, kSub, false>, TwoProducts<T, kSub, true>}}};
    complex_product[kTypeOf<T>] = {ComplexProduct<T, false>, ComplexProduct<T, true>};
    Set<T>(kSelect, kLoop<Select<hwy::MakeUnsigned<T>>>);
    SetBinary<T, Less<T>>(kLess);
    SetBinary<T, Equal<T>>(kEqual);
    Set<T>(kNeg, kLoop<Float<T>::Neg>);
    Set<T>(kAbs, kLoop<Float<T>::Abs>);
    Set<T>(kTrunc, kLoop<Float<T>::Trunc>);
    Set<T>(kRoundEven, kLoop<Float<T>::RoundEven>);
    Set<T>(kIsNan, kLoop<Float<T>::IsNan>);
    Set<T>(kCopySign, kLoop<Float<T>::CopySign>);
    Set<T>(kSqrt, kLoop<Float<T>::Sqrt>);
    Set<T>(kExp, Transcendental<T, sleef::exp>);
    Set<T>(kLog, Transcendental<T, sleef::log>);
    Set<T>(kSin, Transcendental<T, sleef::sin>);
    Set<T>(kCos, Transcendental<T, sleef::cos>);
    Set<T>(kPow, Transcendental<T, sleef::pow>);
    Set<T>(kHypot, Transcendental<T, sleef::hypot>);
    Set<T>(kAtan2, Transcendental<T, sleef::atan2>);
  }
};

const Arithmetic& MakeArithmetic() {
  static const Table table;
  return table;
}

}  // namespace
}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavekiln::cpu {
const Arithmetic& ArithmeticFor(int64_t target) { return WK_CALL_FOR(target, MakeArithmetic); }
}  // namespace wavekiln::cpu
#endif

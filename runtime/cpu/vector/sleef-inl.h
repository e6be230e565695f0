// SLEEF's functions on Highway's vectors, once for each target. Each is a type whose call takes two
// vectors, and may ignore the second.
//
// They are declared here since sleef.h has only those that the compiler's flags enable.

#include <hwy/highway.h>

#include <cmath>

#if HWY_TARGET == HWY_AVX3
#define WK_SLEEF_FLOAT(name, ulps) Sleef_##name##f16_##ulps##avx512f
#define WK_SLEEF_DOUBLE(name, ulps) Sleef_##name##d8_##ulps##avx512f
#elif HWY_TARGET == HWY_AVX2
#define WK_SLEEF_FLOAT(name, ulps) Sleef_##name##f8_##ulps##avx2
#define WK_SLEEF_DOUBLE(name, ulps) Sleef_##name##d4_##ulps##avx2
#elif HWY_TARGET == HWY_SSE4
#define WK_SLEEF_FLOAT(name, ulps) Sleef_##name##f4_##ulps##sse4
#define WK_SLEEF_DOUBLE(name, ulps) Sleef_##name##d2_##ulps##sse4
#elif HWY_TARGET == HWY_NEON
#define WK_SLEEF_FLOAT(name, ulps) Sleef_##name##f4_##ulps##advsimd
#define WK_SLEEF_DOUBLE(name, ulps) Sleef_##name##d2_##ulps##advsimd
#endif

#ifdef WK_SLEEF_FLOAT
#define WK_FUNCTION(name, ulps, PARAMETERS, ARGUMENTS)                                \
  extern "C" decltype(Floats::raw) WK_SLEEF_FLOAT(name, ulps)(PARAMETERS(Floats));    \
  extern "C" decltype(Doubles::raw) WK_SLEEF_DOUBLE(name, ulps)(PARAMETERS(Doubles)); \
  struct name {                                                                       \
    Floats operator()(Floats x, [[maybe_unused]] Floats y) const {                    \
      return Floats{WK_SLEEF_FLOAT(name, ulps)(ARGUMENTS(x.raw, y.raw))};             \
    }                                                                                 \
    Doubles operator()(Doubles x, [[maybe_unused]] Doubles y) const {                 \
      return Doubles{WK_SLEEF_DOUBLE(name, ulps)(ARGUMENTS(x.raw, y.raw))};           \
    }                                                                                 \
  }
#else
// With no vector unit, the C library takes a lane at a time.
#define WK_FUNCTION(name, ulps, PARAMETERS, ARGUMENTS)                                      \
  struct name {                                                                             \
    template <typename V>                                                                   \
    V operator()(V x, V y) const {                                                          \
      const hn::DFromV<V> d;                                                                \
      hn::TFromV<V> a[hn::MaxLanes(d)];                                                     \
      hn::TFromV<V> b[hn::MaxLanes(d)];                                                     \
      hn::StoreU(x, d, a);                                                                  \
      hn::StoreU(y, d, b);                                                                  \
      for (size_t i = 0; i < hn::MaxLanes(d); ++i) a[i] = std::name(ARGUMENTS(a[i], b[i])); \
      return hn::LoadU(d, a);                                                               \
    }                                                                                       \
  }
#endif

#define WK_ONE_OF(V) decltype(V::raw)
#define WK_TWO_OF(V) decltype(V::raw), decltype(V::raw)
#define WK_FIRST(x, y) x
#define WK_BOTH(x, y) x, y

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE::sleef {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

// u10 is within 1 ulp and u35 within 3.5.
WK_FUNCTION(exp, u10, WK_ONE_OF, WK_FIRST);
WK_FUNCTION(log, u35, WK_ONE_OF, WK_FIRST);
WK_FUNCTION(sin, u35, WK_ONE_OF, WK_FIRST);
WK_FUNCTION(cos, u35, WK_ONE_OF, WK_FIRST);
WK_FUNCTION(pow, u10, WK_TWO_OF, WK_BOTH);
WK_FUNCTION(hypot, u35, WK_TWO_OF, WK_BOTH);
WK_FUNCTION(atan2, u35, WK_TWO_OF, WK_BOTH);

}  // namespace wavekiln::cpu::HWY_NAMESPACE::sleef
HWY_AFTER_NAMESPACE();

#undef WK_FUNCTION
#undef WK_SLEEF_FLOAT
#undef WK_SLEEF_DOUBLE

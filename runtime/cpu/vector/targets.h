// Highway compiles each of the other files here once for each of its targets. Include this before
// any header of Highway's.

#ifndef WAVEKILN_RUNTIME_CPU_VECTOR_TARGETS_H_
#define WAVEKILN_RUNTIME_CPU_VECTOR_TARGETS_H_

// The code needs vectors of a known size, and these add little to their neighbours.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <cstdint>

#include "wavekiln/runtime/cpu/vector/loops.h"

// For a loop whose count is known and small.
#define WK_UNROLL _Pragma("GCC unroll 16")

#define WK_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR

// Calls the version of a function for a target.
#define WK_CALL_FOR(target, function)                                \
  wavekiln::cpu::CallFor<decltype(HWY_STATIC_DISPATCH(function)())>( \
      target,                                                        \
      {{HWY_AVX3, HWY_CHOOSE_AVX3(function)},                        \
       {HWY_AVX2, HWY_CHOOSE_AVX2(function)},                        \
       {HWY_SSE4, HWY_CHOOSE_SSE4(function)},                        \
       {HWY_NEON, HWY_CHOOSE_NEON(function)}},                       \
      HWY_CHOOSE_FALLBACK(function))

namespace wavekiln::cpu {

template <typename Result>
Result CallFor(int64_t target, std::initializer_list<std::pair<int64_t, Result (*)()>> versions,
               Result (*fallback)()) {
  for (const auto& [bit, version] : versions) {
    if (bit == target && version != nullptr) return version();
  }
  return fallback();
}

template <typename T>
inline constexpr int kTypeOf = static_cast<int>(DTypeOf<T>());

const Arithmetic& ArithmeticFor(int64_t target);
const Moves& MovesFor(int64_t target);
const Products& ProductsFor(int64_t target);
const Transforms& TransformsFor(int64_t target);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_VECTOR_TARGETS_H_

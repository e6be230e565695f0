#include "wavekiln/runtime/cpu/vector/targets.h"

#include <hwy/highway.h>

namespace wavekiln::cpu {

const std::vector<Loops>& InstructionSets() {
  static const auto* const sets = [] {
    auto* found = new std::vector<Loops>;
    const auto add = [&](const char* name, int floats, int64_t target) {
      found->push_back({name, floats, ArithmeticFor(target), MovesFor(target), ProductsFor(target),
                        TransformsFor(target)});
    };
    const int64_t supported = hwy::SupportedTargets() & HWY_TARGETS;
    if ((supported & HWY_AVX3) != 0) add("avx512", 16, HWY_AVX3);
    if ((supported & HWY_AVX2) != 0) add("avx2", 8, HWY_AVX2);
    if ((supported & HWY_SSE4) != 0) add("sse4", 4, HWY_SSE4);
    if (HWY_STATIC_TARGET == HWY_NEON) add("neon", 4, HWY_NEON);
    if ((HWY_TARGETS & (HWY_SCALAR | HWY_EMU128)) != 0) add("portable", 4, 0);
    return found;
  }();
  return *sets;
}

}  // namespace wavekiln::cpu

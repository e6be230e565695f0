// Small transforms, unrolled in registers.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_BUTTERFLY_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_BUTTERFLY_H_

#include <functional>
#include <optional>
#include <string>

#include "wavekiln/graph/dtype.h"

namespace wavekiln::vulkan {

// What a transform computes in. The shader has its type Point, and plus, minus and times.
struct Ring {
  // The GLSL for w^k, where w is the transform's root of order n, as a second operand of times.
  std::function<std::string(int k, int n)> root;
  // For complex numbers, the type of their parts. They have shortcuts, with times_i and times_plus.
  std::optional<DType> part;
};

// The GLSL for that power of a stage's twiddle, which depends on `k`. It is asked once for
// each. A first stage has none.
using TwiddleLoader = std::function<std::string(int power)>;

// void <name>(inout Point x[radix], int k): the transform of x[i] times the twiddle's power i, in
// natural order.
std::string ButterflySource(const std::string& name, int radix, const Ring& ring,
                            const TwiddleLoader& load);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_BUTTERFLY_H_

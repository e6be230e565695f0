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
  // For complex numbers, the type of their parts. They have shortcuts, with times_i.
  std::optional<DType> part;
};

// void <name>(inout Point x[radix]), in natural order.
std::string ButterflySource(const std::string& name, int radix, const Ring& ring);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_BUTTERFLY_H_

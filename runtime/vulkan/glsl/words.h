// Elements as the 32-bit words that wide accesses and shuffles move.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_WORDS_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_WORDS_H_

#include <string>
#include <vector>

#include "wavekiln/graph/dtype.h"

namespace wavekiln::vulkan {

// Both are GLSL. The words are uints, and hold the elements as memory does.
std::vector<std::string> ToWords(const std::vector<std::string>& elements, DType dtype);
std::string FromWords(const std::vector<std::string>& words, int element, DType dtype);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_WORDS_H_

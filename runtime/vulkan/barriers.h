// Derives barriers from the byte ranges that steps declare.
#ifndef WAVEKILN_RUNTIME_VULKAN_BARRIERS_H_
#define WAVEKILN_RUNTIME_VULKAN_BARRIERS_H_

#include <vector>

#include "wavekiln/runtime/plan.h"

namespace wavekiln::vulkan {

// Puts a barrier before each step that writes what a step since the last barrier touched, or that
// touches what one wrote.
void PlaceBarriers(Plan& plan);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_BARRIERS_H_

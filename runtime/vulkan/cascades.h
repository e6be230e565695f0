// A thread keeps a cascade's states in registers, so a long one is several in a row.

#ifndef WAVEKILN_RUNTIME_VULKAN_CASCADES_H_
#define WAVEKILN_RUNTIME_VULKAN_CASCADES_H_

#include "wavekiln/graph/program.h"

namespace wavekiln::vulkan {

Program SplitCascades(const Program& program);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_CASCADES_H_

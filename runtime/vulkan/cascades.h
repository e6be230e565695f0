// Vulkan has no kernel for a cascade: each section is a scan.

#ifndef WAVEKILN_RUNTIME_VULKAN_CASCADES_H_
#define WAVEKILN_RUNTIME_VULKAN_CASCADES_H_

#include "wavekiln/graph/program.h"

namespace wavekiln::vulkan {

Program CascadesAsScans(const Program& program);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_CASCADES_H_

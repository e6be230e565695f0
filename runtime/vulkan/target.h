// Planning for a Vulkan device. It needs none.

#ifndef WAVEKILN_RUNTIME_VULKAN_TARGET_H_
#define WAVEKILN_RUNTIME_VULKAN_TARGET_H_

#include <memory>

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

std::unique_ptr<Target> MakeTarget(const DeviceLimits& limits);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_TARGET_H_

// Planning for a Vulkan device. It needs none.

#ifndef WAVEKILN_RUNTIME_VULKAN_TARGET_H_
#define WAVEKILN_RUNTIME_VULKAN_TARGET_H_

#include <memory>

#include "wavekiln/runtime/fuse/choices.h"
#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// `choices` must outlive it.
std::unique_ptr<Target> MakeTarget(const DeviceLimits& limits, Choices& choices);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_TARGET_H_

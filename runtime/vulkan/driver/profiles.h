// WAVEKILN_LIMITS: for trying a program as another device would run it.

#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_PROFILES_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_PROFILES_H_

#include "wavekiln/runtime/vulkan/driver/adapter.h"

namespace wavekiln::vulkan {

// `words` are the names of profiles and of features to go without, between commas or spaces.
absl::Status ImposeLimits(absl::string_view words, Adapter& adapter);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_PROFILES_H_

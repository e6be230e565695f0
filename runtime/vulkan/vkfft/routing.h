// Rewrites each FFT into ones that an engine computes correctly.
#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// Afterwards each FFT either fits the row kernel (only if `fuse`, or if it is modular), or is safe
// for VkFFT. The result must not be interned: VkFFT destroys the input of an inverse real
// transform, so that has to stay a value of its own.
Program RouteFfts(const Program& program, const DeviceLimits& limits, bool fuse);

// Whether VkFFT takes this FFT at full speed, with no pass before or after it. It does not take a
// real one so: with its pairing of rows turned off, a real row costs it as much as a complex one.
bool SuitsVkFft(const Program& program, ValueId id, const DeviceLimits& limits);

// For a kernel that is a library FFT.
absl::StatusOr<DraftStep> VkFftStep(const KernelJob& job);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_

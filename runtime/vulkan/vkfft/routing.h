// Rewrites each FFT into ones that an engine computes correctly.
#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_

#include "absl/functional/function_ref.h"
#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// What computes an FFT that both could. With kEither, that is the row kernel if it saves a pass.
enum class Engine { kEither, kRowKernel, kVkFft };
using EngineChooser = absl::FunctionRef<Engine(const Program& program, ValueId fft)>;

// Afterwards each FFT either fits the row kernel (only if its engine allows, or if it is modular),
// or is safe for VkFFT. The result must not be interned: VkFFT destroys the input of an inverse
// real transform, so that has to stay a value of its own.
Program RouteFfts(const Program& program, const DeviceLimits& limits, EngineChooser engine_of);

// Whether VkFFT takes this FFT at full speed, with no pass before or after it. It does not take a
// real one so: with its pairing of rows turned off, a real row costs it as much as a complex one.
bool SuitsVkFft(const Program& program, ValueId id, const DeviceLimits& limits);

// For a kernel that is a library FFT.
absl::StatusOr<DraftStep> VkFftStep(const KernelJob& job);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_ROUTING_H_

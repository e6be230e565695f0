// Kernel -> shaders: a skeleton from shaders/, around the functions that it calls.
#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_KERNELS_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_KERNELS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/fuse/choices.h"
#include "wavekiln/runtime/fuse/loop_code.h"

namespace wavekiln::vulkan {

// One shader, or for a long fold or cascade several, to run in order.
absl::StatusOr<std::vector<DraftStep>> WriteKernel(const KernelJob& job, Choices& choices);

absl::StatusOr<DraftStep> WriteLoop(const LoopCode& loop, const DeviceLimits& limits);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_KERNELS_H_

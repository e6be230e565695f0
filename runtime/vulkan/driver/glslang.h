// The one owner of glslang.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_GLSLANG_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_GLSLANG_H_

#include <string>

#include "absl/status/statusor.h"

namespace wavekiln::vulkan {

// Starts glslang if it is not running. It then runs until the process ends.
void StartGlslang();

std::string GlslangVersion();

// A compute shader, as the bytes of SPIR-V for Vulkan 1.1.
absl::StatusOr<std::string> CompileGlsl(const std::string& source);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_GLSLANG_H_

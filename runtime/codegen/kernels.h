// Kernel -> shaders: a skeleton from shaders/, around the functions that it calls.
#ifndef WAVEKILN_RUNTIME_CODEGEN_KERNELS_H_
#define WAVEKILN_RUNTIME_CODEGEN_KERNELS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/codegen/shader.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

// One shader, or for a long reduction several, to run in order.
absl::StatusOr<std::vector<Shader>> WriteKernel(const Program& program, const Fusion& fusion,
                                                const Kernel& kernel, const DeviceLimits& limits);

// "real [400]", "inverse complex [8, 8]"
std::string DescribeFft(const Program& program, ValueId fft);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_KERNELS_H_

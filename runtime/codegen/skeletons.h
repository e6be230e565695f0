// The writers of each kind of kernel.

#ifndef WAVEKILN_RUNTIME_CODEGEN_SKELETONS_H_
#define WAVEKILN_RUNTIME_CODEGEN_SKELETONS_H_

#include <vector>

#include "wavekiln/runtime/codegen/functions.h"
#include "wavekiln/runtime/codegen/shader.h"

namespace wavekiln {

struct KernelJob {
  const Program& program;
  const Fusion& fusion;
  const Kernel& kernel;
  const DeviceLimits& limits;

  KernelFunctions Functions(ShaderWriter& shader) const {
    return {program, fusion, kernel, shader};
  }
};

absl::StatusOr<std::vector<Shader>> WriteReduction(const KernelJob& job);
absl::StatusOr<std::vector<Shader>> WriteScan(const KernelJob& job);
absl::StatusOr<Shader> WriteRow(const KernelJob& job);

// lanes.glsl, for folds of up to `terms` terms.
void AppendLanes(ShaderWriter& shader, int lanes, int lane_stride, int64_t terms);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_SKELETONS_H_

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

  KernelFunctions Functions(ShaderWriter& shader, Traversal traversal = {}) const {
    return {program, fusion, kernel, shader, std::move(traversal)};
  }
};

absl::StatusOr<std::vector<Shader>> WriteReduction(const KernelJob& job);
absl::StatusOr<std::vector<Shader>> WriteScan(const KernelJob& job);
absl::StatusOr<std::vector<Shader>> WriteRows(const KernelJob& job);

// For a row kernel that leaves totals for several chunks: their buffer, and the later shaders.
Shader::Partials FirstPartials(const KernelJob& job, int64_t chunks);
absl::Status AppendLaterLevels(const KernelJob& job, int64_t chunks, std::vector<Shader>& shaders);

// lanes.glsl, for folds of up to `terms` terms.
void AppendLanes(ShaderWriter& shader, int lanes, int lane_stride, int64_t terms);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_SKELETONS_H_

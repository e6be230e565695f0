// The writers of each kind of kernel.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_

#include <vector>

#include "wavekiln/runtime/vulkan/glsl/functions.h"
#include "wavekiln/runtime/vulkan/glsl/shader.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::vector<DraftStep>> WriteReduction(const KernelJob& job);
absl::StatusOr<std::vector<DraftStep>> WriteScan(const KernelJob& job);
absl::StatusOr<std::vector<DraftStep>> WriteRows(const KernelJob& job);

// For a row kernel that leaves totals for several chunks: their buffer, and the later shaders.
DraftStep::Partials FirstPartials(const KernelJob& job, int64_t chunks);
absl::Status AppendLaterLevels(const KernelJob& job, int64_t chunks,
                               std::vector<DraftStep>& shaders);

// lanes.glsl, for folds of up to `terms` terms.
void AppendLanes(ShaderWriter& shader, int lanes, int lane_stride, int64_t terms);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_

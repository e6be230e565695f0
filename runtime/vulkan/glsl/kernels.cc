#include "wavekiln/runtime/vulkan/glsl/kernels.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

absl::StatusOr<DraftStep> WriteMap(const KernelJob& job) {
  ShaderWriter shader(job.limits);
  const MapGeometry map = PlanMap(job.program, job.kernel, job.limits);
  shader.Define("ITEMS", map.items);
  shader.Define("REPEATS", map.repeats);
  if (map.row_axis) {
    shader.Define("ROW_COUNT", job.kernel.shape[*map.row_axis]);
    shader.Define("WIDTH", map.width);
  }
  KernelFunctions(job, shader, {map.row_axis ? std::vector{*map.row_axis} : std::vector<int>()})
      .WriteStore();
  shader.Append(ShaderFile(map.row_axis ? "transpose.comp" : "map.comp"));
  return std::move(shader).Finish("map",
                                  ToString(job.kernel.shape) + (map.row_axis ? ", in blocks" : ""),
                                  {.threads = map.threads}, map.groups);
}

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteKernel(const KernelJob& job) {
  if (job.kernel.is<Kernel::Scan>()) return WriteScan(job);
  if (job.kernel.is<Kernel::Rows>()) return WriteRows(job);
  if (job.kernel.is<Kernel::Reduce>()) return WriteReduction(job);
  WK_ASSIGN_OR_RETURN(DraftStep shader, WriteMap(job));
  return std::vector{std::move(shader)};
}

}  // namespace wavekiln::vulkan

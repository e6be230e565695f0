#include "wavekiln/runtime/vulkan/glsl/kernels.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

absl::StatusOr<DraftStep> WriteMap(const KernelJob& job) {
  ShaderWriter shader(job.limits);
  const MapGeometry map = PlanMap(job);
  shader.Define("ITEMS", map.items);
  shader.Define("REPEATS", map.repeats);
  if (map.row_axis) {
    shader.Define("ROW_COUNT", job.kernel.shape[*map.row_axis]);
    shader.Define("WIDTH", map.width);
  }
  shader.Define("RUN", map.run);
  if (map.run > 1) KernelFunctions(job, shader, {.items = map.run}).WriteStore("store_run");
  if (map.run == 1 || map.items % map.run != 0) {
    KernelFunctions(job, shader, {map.row_axis ? std::vector{*map.row_axis} : std::vector<int>()})
        .WriteStore();
  }
  shader.Append(ShaderFile(map.row_axis ? "transpose.comp" : "map.comp"));
  return std::move(shader).Finish(
      "map", ToString(job.kernel.shape) + (map.row_axis ? ", in blocks" : ""),
      {.threads = map.threads, .work = Elements(job.kernel.shape) * job.code.store.Work()},
      map.groups);
}

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteKernel(const KernelJob& job, Choices& choices) {
  if (job.kernel.is<Kernel::Scan>()) return WriteScan(job);
  if (job.kernel.is<Kernel::Rows>()) return WriteRows(job, choices);
  if (job.kernel.is<Kernel::Reduce>()) return WriteReduction(job, choices);
  if (job.kernel.is<Kernel::Lines>())
    return job.code.cascade ? WriteCascade(job) : WriteShuffle(job);
  WK_ASSIGN_OR_RETURN(DraftStep shader, WriteMap(job));
  return std::vector{std::move(shader)};
}

}  // namespace wavekiln::vulkan

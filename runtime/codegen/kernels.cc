#include "wavekiln/runtime/codegen/kernels.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/codegen/skeletons.h"
#include "wavekiln/runtime/schedule/geometry.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln {
namespace {

absl::StatusOr<Shader> WriteMap(const KernelJob& job) {
  ShaderWriter shader(job.limits);
  const MapGeometry map = PlanMap(job.program, job.kernel, job.limits);
  shader.Define("ITEMS", map.items);
  shader.Define("REPEATS", map.repeats);
  if (map.row_axis) {
    shader.Define("ROW_COUNT", job.kernel.shape[*map.row_axis]);
    shader.Define("WIDTH", map.width);
  }
  job.Functions(shader, {map.row_axis ? std::vector{*map.row_axis} : std::vector<int>()})
      .WriteStore();
  shader.Append(ShaderFile(map.row_axis ? "transpose.comp" : "map.comp"));
  return std::move(shader).Finish("map",
                                  ToString(job.kernel.shape) + (map.row_axis ? ", in blocks" : ""),
                                  {.threads = map.threads}, map.groups);
}

}  // namespace

absl::StatusOr<std::vector<Shader>> WriteKernel(const Program& program, const Fusion& fusion,
                                                const Kernel& kernel, const DeviceLimits& limits) {
  const KernelJob job{program, fusion, kernel, limits};
  if (kernel.is_scan) return WriteScan(job);
  if (kernel.rows) return WriteRows(job);
  if (!kernel.folds.empty()) return WriteReduction(job);
  WK_ASSIGN_OR_RETURN(Shader shader, WriteMap(job));
  return std::vector{std::move(shader)};
}

std::string DescribeFft(const Program& program, ValueId fft) {
  const prim::Fft& transform = *program[fft].as<prim::Fft>();
  return absl::StrCat(transform.inverse ? "inverse " : "",
                      transform.is_modular() ? "modular "
                      : transform.real       ? "real "
                                             : "complex ",
                      ToString(FftLengths(program, fft)));
}

}  // namespace wavekiln

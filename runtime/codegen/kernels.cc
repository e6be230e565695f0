#include "wavekiln/runtime/codegen/kernels.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/codegen/skeletons.h"
#include "wavekiln/runtime/schedule/geometry.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln {
namespace {

absl::StatusOr<Shader> WriteMap(const KernelJob& job) {
  ShaderWriter shader(job.limits);
  const int64_t items = Elements(job.kernel.shape);
  const int threads = MapThreads(job.limits);
  shader.Define("ITEMS", items);
  job.Functions(shader).WriteStore();
  shader.Append(ShaderFile("map.comp"));
  return std::move(shader).Finish("map", ToString(job.kernel.shape), {.threads = threads},
                                  CeilDiv(items, threads));
}

}  // namespace

absl::StatusOr<std::vector<Shader>> WriteKernel(const Program& program, const Fusion& fusion,
                                                const Kernel& kernel, const DeviceLimits& limits) {
  const KernelJob job{program, fusion, kernel, limits};
  if (kernel.is_scan) return WriteScan(job);
  if (!kernel.row && !kernel.folds.empty()) return WriteReduction(job);
  WK_ASSIGN_OR_RETURN(Shader shader, kernel.row ? WriteRow(job) : WriteMap(job));
  return std::vector{std::move(shader)};
}

std::string DescribeFft(const Program& program, ValueId fft) {
  const prim::Fft& transform = *program[fft].as<prim::Fft>();
  return absl::StrCat(transform.inverse ? "inverse " : "", transform.real ? "real " : "complex ",
                      ToString(FftLengths(program, fft)));
}

}  // namespace wavekiln

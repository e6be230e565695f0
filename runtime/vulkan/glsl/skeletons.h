// The writers of each kind of kernel.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/fuse/choices.h"
#include "wavekiln/runtime/fuse/spectrum.h"
#include "wavekiln/runtime/vulkan/geometry/tile_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/functions.h"
#include "wavekiln/runtime/vulkan/glsl/shader.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::vector<DraftStep>> WriteReduction(const KernelJob& job, Choices& choices);
absl::StatusOr<std::vector<DraftStep>> WriteTiles(const KernelJob& job, const TileGeometry& tile);
absl::StatusOr<std::vector<DraftStep>> WriteScan(const KernelJob& job);
absl::StatusOr<std::vector<DraftStep>> WriteCascade(const KernelJob& job);
absl::StatusOr<std::vector<DraftStep>> WriteShuffle(const KernelJob& job);
absl::StatusOr<std::vector<DraftStep>> WriteRows(const KernelJob& job, Choices& choices);

// The one of `options`, which are the cheapest first, that tuning has found best.
template <typename Geometry, typename Describe>
Geometry ChooseGeometry(const KernelJob& job, Choices& choices,
                        const std::vector<Geometry>& options, Describe describe) {
  std::vector<std::string> names(options.size());
  std::ranges::transform(options, names.begin(), describe);
  const ValueId heart =
      job.kernel.rows() ? job.kernel.rows()->chain[0].fft : job.kernel.folds()[0].reduce;
  const std::string work = job.kernel.rows() ? DescribeFft(job.program, heart) : "its fold";
  return options[choices.Choose(
      absl::StrCat("the geometry of '", job.program.OriginOf(heart).name, "', ", work), names)];
}

// For a kernel that leaves totals for several chunks: their buffer, and the later shaders.
DraftStep::Partials FirstPartials(const KernelJob& job, int64_t chunks);
absl::Status AppendLaterLevels(const KernelJob& job, int64_t chunks,
                               std::vector<DraftStep>& shaders);

// Of a workgroup's threads, `count` that are `stride` apart share a fold.
struct Lanes {
  int threads;
  int count;
  int stride;
};
// lanes.glsl, for folds of up to `terms` terms.
void AppendLanes(const KernelFunctions& functions, ShaderWriter& shader, Lanes lanes,
                 int64_t terms);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_SKELETONS_H_

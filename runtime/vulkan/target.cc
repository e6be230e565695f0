#include "wavekiln/runtime/vulkan/target.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/barriers.h"
#include "wavekiln/runtime/vulkan/cascades.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/geometry/row_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/kernels.h"
#include "wavekiln/runtime/vulkan/vkfft/routing.h"

namespace wavekiln::vulkan {
namespace {

class VulkanTarget final : public Target {
 public:
  VulkanTarget(const DeviceLimits& limits, Choices& choices) : Target(limits), choices_(choices) {}

  Program Route(const Program& program, bool fuse) const override {
    return RouteFfts(SplitCascades(program), limits(), [&](const Program& split, ValueId fft) {
      return fuse ? EngineOf(split, fft) : Engine::kVkFft;
    });
  }

  // Modular transforms have no other engine.
  bool FitsRowKernel(const Program& program, ValueId id, bool fuse) const override {
    const prim::Fft& fft = *program[id].as<prim::Fft>();
    return (fft.is_modular() || (fuse && EngineOf(program, id) != Engine::kVkFft)) &&
           vulkan::FitsRowKernel(fft, FftLengths(program, id).back(), program[id].type.dtype,
                                 limits());
  }

  std::string library() const override { return "VkFFT"; }

  // It is tuned for more devices than the row kernel is.
  bool PrefersLibrary(const Program& program, ValueId fft) const override {
    return EngineOf(program, fft) == Engine::kEither && SuitsVkFft(program, fft, limits());
  }

  bool RowsFit(const Program& program, const Kernel& kernel) const override {
    return !PlanRows(program, kernel, limits()).empty();
  }

  bool FoldsFit(const Program& program, std::span<const Kernel::Fold> folds) const override {
    return FoldWorkOf(program, folds).totals_bytes * MapThreads(limits()) <= limits().shared_bytes;
  }

  // Shaders index with 32-bit integers, and a grid may overshoot.
  int index_bits() const override { return 30; }

  absl::StatusOr<std::vector<DraftStep>> StepsOf(const KernelJob& job) const override {
    const bool is_loop = job.kernel.is<Kernel::Loop>();
    if (!is_loop && !job.kernel.is<Kernel::LibraryFft>()) return WriteKernel(job, choices_);
    WK_ASSIGN_OR_RETURN(DraftStep step,
                        is_loop ? WriteLoop(PullLoop(job, *this), limits()) : VkFftStep(job));
    return std::vector{std::move(step)};
  }

  void Finish(Plan& plan) const override { PlaceBarriers(plan); }

 private:
  // All the transforms of a node of the graph have one, so routing does not change it.
  Engine EngineOf(const Program& program, ValueId fft) const {
    if (program[fft].as<prim::Fft>()->is_modular()) return Engine::kRowKernel;
    return static_cast<Engine>(
        choices_.Choose(absl::StrCat("the FFT engine of '", program.OriginOf(fft).name, "'"),
                        {"whichever saves a pass", "the row kernel", "VkFFT"}));
  }

  Choices& choices_;
};

}  // namespace

std::unique_ptr<Target> MakeTarget(const DeviceLimits& limits, Choices& choices) {
  return std::make_unique<VulkanTarget>(limits, choices);
}

}  // namespace wavekiln::vulkan

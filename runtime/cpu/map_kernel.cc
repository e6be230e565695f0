#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {
namespace {

class MapKernel final : public TiledKernel {
 public:
  explicit MapKernel(const KernelJob& job) : shape_(job.kernel.shape) {
    const Accesses accesses(job.code);
    frame_.variables = VariablesOf(job);
    tiling_ = Tiling(accesses.Collapse(shape_, AxesBut(shape_), frame_.variables));
    store_ = Compile(frame_, job.code.store);
    tiling_.Fill(accesses, frame_.capacity());
  }

  std::string Describe() const override {
    return ToString(shape_) + ", " + DescribeTiles(tiling_.largest());
  }

  void Run(const Launch& launch) const override {
    const double cost = static_cast<double>(Elements(shape_)) * store_.cost;
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      for (int64_t tile = 0; share.Next(tile);) machine.Run(store_, tiling_.Enter(tile, machine));
    });
  }

 private:
  Shape shape_;
  Tiling tiling_;
  TileCode store_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeMap(const KernelJob& job) {
  return std::make_shared<MapKernel>(job);
}

}  // namespace wavekiln::cpu

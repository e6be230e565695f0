#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {
namespace {

class MapKernel final : public TiledKernel {
 public:
  explicit MapKernel(const KernelJob& job) : shape_(job.kernel.shape) {
    const Accesses accesses(job.code);
    frame_.variables = VariablesOf(job);
    tiling_ =
        Tiling(accesses.SplitPeriods(accesses.Collapse(shape_, AxesBut(shape_), frame_.variables)));
    store_ = Compile(frame_, job.code.store);
    frame_.register_bytes = Frame::kStreamingBytes;
    tiling_.Fill(accesses, frame_.capacity());
  }

  std::string Describe() const override {
    return ToString(shape_) + ", " + DescribeTiles(tiling_.largest());
  }

  void Run(const Launch& launch) const override {
    const double cost = static_cast<double>(Elements(shape_)) * store_.cost;
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      for (int64_t number = 0; share.Next(number);) {
        if (const Tile tile = tiling_.Enter(number, machine); tile.size() > 0)
          machine.Run(store_, tile);
      }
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

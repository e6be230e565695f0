// A kernel that is ready to run on the CPU.

#ifndef WAVEKILN_RUNTIME_CPU_KERNEL_H_
#define WAVEKILN_RUNTIME_CPU_KERNEL_H_

#include <cstddef>
#include <span>

#include "wavekiln/runtime/cpu/tile_code.h"
#include "wavekiln/runtime/cpu/vector/loops.h"

namespace wavekiln::cpu {

struct Launch {
  const Loops& loops;
  int threads;
  std::span<std::byte* const> buffers;  // Those of the step's bindings.
};

// It holds no state of a run. Its tiles are fixed by the plan, so its results do not depend on
// which thread takes which.
class TiledKernel {
 public:
  virtual ~TiledKernel() = default;

  virtual void Run(const Launch& launch) const = 0;
  // For people.
  virtual std::string Describe() const = 0;
  // The lanes of its tiles that must fill whole vectors, counted as floats.
  virtual int floats_abreast() const { return 0; }

  const Frame& frame() const { return frame_; }

 protected:
  Frame frame_;
};

std::shared_ptr<const TiledKernel> MakeMap(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeReduction(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeScan(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeCascade(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeSort(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeScatter(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeRows(const KernelJob& job);
std::shared_ptr<const TiledKernel> MakeLoop(const KernelJob& job, const Target& target);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_KERNEL_H_

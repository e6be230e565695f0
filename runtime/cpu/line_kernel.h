// What the kernels of sorts and of scatters share.

#ifndef WAVEKILN_RUNTIME_CPU_LINE_KERNEL_H_
#define WAVEKILN_RUNTIME_CPU_LINE_KERNEL_H_

#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {

// It pulls whole lines, and then stores their results.
class LineKernel : public TiledKernel {
 protected:
  explicit LineKernel(const KernelJob& job)
      : length_(job.line_length()),
        results_(job.kernel.shape.back()),
        lines_(Elements(job.kernel.shape) / results_) {
    const Shape& shape = job.kernel.shape;
    const int last = static_cast<int>(shape.size()) - 1;
    frame_.variables = VariablesOf(job);
    tiling_ = Tiling(Accesses(job.code).Collapse(shape, AxesBut(shape, {last}), frame_.variables));
    frame_.variables[last] = Index::Variable(kTermVariable, results_);
    frame_.variables[kTermVariable] = Index::Variable(kTermVariable, length_);
    const Code result = Code::Of(Expr::Of({Term::Argument(0, job.lines().type.dtype)}));
    store_ = Compile(frame_, job.code.store, &result);
  }

  // Calls visit(first, tile) for the tiles of `count` steps, which kTermVariable counts.
  template <typename Visit>
  void ForEachTile(Machine& machine, int64_t count, int lanes, Visit visit) const {
    for (int64_t first = 0; first < count;) {
      const auto steps =
          static_cast<int>(std::min<int64_t>(frame_.capacity() / lanes, count - first));
      machine.variable(kTermVariable) = {.base = first, .step = steps > 1 ? 1 : 0};
      visit(first, Tile{steps, lanes});
      first += steps;
    }
  }

  int64_t length_;
  int64_t results_;  // Of each line.
  int64_t lines_;
  Tiling tiling_;
  TileCode store_;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_LINE_KERNEL_H_

// What fusion decides: which values get memory, and which kernel computes each.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_
#define WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_

#include <optional>
#include <vector>

#include "wavekiln/graph/program.h"

namespace wavekiln {

// Coordinates in a Kernel are expressions in its roots' axes, which are variables 0, 1, ...
struct Kernel {
  struct Fold {
    ValueId reduce;
    Coords at;  // The element of it that a root's element needs.
  };

  // An FFT that a workgroup computes in shared memory before it computes the roots.
  struct Row {
    ValueId fft;
    std::vector<int> axes;  // The roots' axes that say which row is needed.
    Coords at;              // That row's coordinates in the FFT's batch.
    // Whether each bin goes from its register to one element of the roots. Otherwise the bins wait
    // in shared memory, after the unary maps on the way to `kept`.
    bool direct;
    ValueId kept;
  };

  // A kernel pulls each element of its roots through the inlined values behind them.
  Shape shape;
  std::vector<ValueId> roots;
  std::vector<ValueId> members = {};  // Roots and inlined values.
  // Reductions over the same number of terms, which share one loop.
  std::vector<Fold> folds = {};
  std::optional<Row> row = {};
  // Instead of all that, the one root is an FFT that VkFFT computes.
  bool is_library_fft = false;
};

struct Fusion {
  static constexpr ValueId kInlined = -1;

  std::vector<Kernel> kernels;  // In an order in which they can run.
  // For each value: the value whose memory holds it (itself, unless it is a reshape), or kInlined.
  std::vector<ValueId> home;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_

// What fusion decides: which values get memory, and which kernel computes each.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_
#define WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_

#include <map>
#include <optional>
#include <vector>

#include "wavekiln/graph/program.h"
#include "wavekiln/runtime/placement.h"

namespace wavekiln {

inline Index PositionIn(const Layout& layout, const Coords& at) {
  Index position = layout.lead;
  for (size_t axis = 0; axis < at.size(); ++axis)
    position = position + at[axis] * layout.strides[axis];
  return position;
}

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

  // An element of a value in memory that an element of the roots depends on, by its flat position.
  struct Read {
    ValueId value;
    Index position;
  };

  // A kernel pulls each element of its roots through the inlined values behind them.
  Shape shape;
  std::vector<ValueId> roots;
  std::vector<ValueId> members = {};  // Roots and inlined values.
  std::vector<Read> reads = {};
  // Reductions over the same number of terms, which share one loop.
  std::vector<Fold> folds = {};
  std::optional<Row> row = {};
  // Whether the one fold is a scan, in the roots' shape, rather than a reduction.
  bool is_scan = false;
  // Instead of all that, the one root is an FFT that VkFFT computes.
  bool is_library_fft = false;
};

struct Fusion {
  static constexpr ValueId kInlined = -1;

  // An output that is not dense.
  struct Strided {
    Shape shape;
    Layout layout;

    Index Position(const Index& flat) const { return PositionIn(layout, Unflatten(flat, shape)); }
  };

  std::vector<Kernel> kernels;  // In an order in which they can run.
  // For each value: the value whose memory holds it (itself, unless it is a reshape or is computed
  // in place), or kInlined.
  std::vector<ValueId> home;
  // For the values that such an output holds.
  std::map<ValueId, Strided> strided = {};
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_KERNEL_H_

// What fusion decides: which values get memory, and which kernel computes each.

#ifndef WAVEKILN_RUNTIME_FUSE_KERNEL_H_
#define WAVEKILN_RUNTIME_FUSE_KERNEL_H_

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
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

// Coordinates in a Kernel are expressions in its roots' axes, which are variables 0, 1, ..., and in
// these: the term of its folds, the sample of a row, and indices that are looked up.
inline constexpr int kTermVariable = kMaxRank;
inline constexpr int kSampleVariable = kMaxRank + 1;
inline constexpr int kFirstLookupVariable = kMaxRank + 2;

inline bool IsLookedUp(const Index& index) {
  return std::ranges::any_of(index.Variables(), [](int id) { return id >= kFirstLookupVariable; });
}

// The function of a kernel that a read is part of.
struct Phase {
  enum Kind { kStore, kTerm, kLoad, kMean };
  Kind kind;
  int link = 0;                                    // Whose load it is.
  auto operator<=>(const Phase&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Kernel {
  struct Fold {
    ValueId reduce;
    Coords at;  // The element of it that is needed.
  };

  // One transform of a row. Its bins are kept after the unary maps on the way to `kept`.
  struct Link {
    ValueId fft;
    Coords at;  // The row's coordinates in its batch.
    ValueId kept;
  };

  using Folds = std::vector<Fold>;

  struct Map {};
  // Reductions over the same number of terms, which share one loop.
  struct Reduce {
    Folds folds;
  };
  // It has the roots' shape.
  struct Scan {
    Fold fold;
  };
  // A cascade, a sort or a scatter. It has the roots' shape, and its inputs are read as terms.
  struct Lines {
    ValueId node;
  };
  // Transforms that are computed in fast memory, before the roots:
  //   [means] -> load -> FFT -> [maps -> FFT ...] -> maps -> [fold over bins or over rows] -> store
  struct Rows {
    std::vector<Link> chain;  // The last to run comes first, and each loads from the next.
    std::vector<int> axes;    // The roots' axes that say which row is needed.
    Folds folds = {};
    // Whether the folds' term says so too, so that they add up rows.
    bool accumulates = false;
    // If set, each of the last bins goes straight to that place on this axis of the roots.
    std::optional<int> bin_axis = {};
    // Reductions of each row that the loads read, such as its mean.
    Folds means = {};
    // If set, the last of `axes` is the roots' last, and so many of its places in turn need one
    // row.
    int64_t period = 0;
  };
  // The one root is an FFT that the target's library computes.
  struct LibraryFft {};
  // The roots are its traces, of any shapes. It reads its inputs from memory.
  struct Loop {
    ValueId node;
  };

  // An element of a value in memory that an element of the roots depends on, by its flat position.
  struct Read {
    ValueId value;
    Index position;
    Phase phase = {Phase::kStore};
  };

  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  // Null for the other kinds.
  const Rows* rows() const { return std::get_if<Rows>(&kind); }
  std::span<const Fold> folds() const {
    if (const auto* reduce = std::get_if<Reduce>(&kind)) return reduce->folds;
    if (const auto* scan = std::get_if<Scan>(&kind)) return {&scan->fold, 1};
    return is<Rows>() ? std::span(rows()->folds) : std::span<const Fold>();
  }

  // A kernel pulls each element of its roots through the inlined values behind them.
  Shape shape;
  std::vector<ValueId> roots;
  std::vector<ValueId> members = {};  // Roots and inlined values.
  std::vector<Read> reads = {};
  std::variant<Map, Reduce, Scan, Lines, Rows, LibraryFft, Loop> kind = {};
  // Why the first root is stored. It finishes "its result ...".
  std::string why = {};
};

inline bool WorksOnLines(const Program::Node& node) {
  return node.as<prim::Cascade>() != nullptr || node.is_shuffle();
}

// The variables by which the kernel of such a node reads its input i, and their sizes. The line
// goes by kTermVariable. A cascade's weights and states, and the elements of a patch, go by
// kSampleVariable.
inline std::vector<std::pair<int, int64_t>> LineVariables(const Program& program, ValueId id,
                                                          size_t i) {
  const Shape& shape = program[program[id].inputs[i]].type.shape;
  if (i == 0) return {{kTermVariable, shape.back()}};
  if (program[id].is_shuffle())
    return {{kTermVariable, shape.back()}, {kSampleVariable, shape.rbegin()[1]}};
  return {{kSampleVariable, i == 1 ? Elements(shape) : shape.back()}};
}

// Where it reads that input. The variables take the last axes; but weights are read in flat order.
inline Coords LineCoords(const Program& program, ValueId id, size_t i) {
  const Shape& shape = program[program[id].inputs[i]].type.shape;
  Coords at = AxesOf(shape);
  for (auto axis = at.rbegin(); const auto& [variable, size] : LineVariables(program, id, i))
    *axis++ = Index::Variable(variable, size);
  return i == 1 && !program[id].is_shuffle() ? Unflatten(at.back(), shape) : at;
}

struct Fusion {
  static constexpr ValueId kInlined = -1;

  // An output that is not dense, or an intermediate with padded rows.
  struct Strided {
    Shape shape;
    Layout layout;

    Index Position(const Index& flat) const { return PositionIn(layout, Unflatten(flat, shape)); }
  };

  std::vector<Kernel> kernels;  // In an order in which they can run.
  // For each value: the value whose memory holds it (itself, unless it is a reshape or is computed
  // in place), or kInlined.
  std::vector<ValueId> home;
  // For the values that those hold.
  std::map<ValueId, Strided> strided = {};
  double widest_read = 1;  // As Target's.
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_KERNEL_H_

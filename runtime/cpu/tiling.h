// Cuts a kernel's elements into tiles, along the axes that suit its memory.

#ifndef WAVEKILN_RUNTIME_CPU_TILING_H_
#define WAVEKILN_RUNTIME_CPU_TILING_H_

#include <vector>

#include "wavekiln/runtime/cpu/machine.h"

namespace wavekiln::cpu {

// One axis of the roots, or several neighbours that every index treats as one. One that indices
// take modulo a period may be split: into its whole periods, and then the places in each.
struct Axis {
  int variable;
  int64_t size;
  int64_t own_size = size;  // Of the variable's own axis, which is the last of them.
  int tile = 1;
  int64_t unit = 1;  // The period, for the first of those two.
  int64_t rest = 0;  // What follows its last whole one.
};

int64_t StrideAlong(const Index& index, const Axis& axis);

// How a kernel's loads and stores move through memory.
class Accesses {
 public:
  explicit Accesses(const KernelCode& code);

  // Those of `axes` that are longer than 1, joined where they can be. `variables` learns what
  // stands for each.
  std::vector<Axis> Collapse(const Shape& shape, const std::vector<int>& axes,
                             Coords& variables) const;

  std::vector<Axis> SplitPeriods(const std::vector<Axis>& axes) const;

  // For each element, with lanes along that axis. 0 is all contiguous, and 1 all gathered.
  double LaneCost(const Axis& axis) const;
  // Whether any runs through memory along it, and has more than one element for each of its places.
  bool RunAlong(const Axis& axis) const;
  // The share of them that lanes along one axis would gather, and steps along the other let
  // transpose.
  double Transposable(const Axis& lanes, const Axis& steps) const;
  // For how many places along the axis one of them runs through memory from a looked-up start, as
  // in a row of a stencil. 0 if none does.
  int64_t LookedUpRun(const Axis& axis) const;

 private:
  std::vector<const Index*> indices_;
  std::vector<std::pair<const Index*, double>> positions_;  // With their shares of the traffic.
};

// The variables of a kernel as they are before any is joined with another.
Coords VariablesOf(const KernelJob& job);
// 0, 1, ..., but for those.
std::vector<int> AxesBut(const Shape& shape, const std::vector<int>& left_out = {});

class Tiling {
 public:
  Tiling() = default;
  // Each tile is one element, until it is widened.
  explicit Tiling(std::vector<Axis> axes) : axes_(std::move(axes)) {}

  // These choose their axes, and take up to `most` elements along them. Each gives its tile's size.
  int ChooseLanes(const Accesses& accesses, int most);
  int ChooseSteps(const Accesses& accesses, int most);
  // Or they are given.
  int SetLanes(int axis, int most) { return Widen(lanes_ = axis, most); }
  int SetSteps(int axis, int most) { return Widen(steps_ = axis, most); }
  // Both, for tiles of up to that many elements.
  void Fill(const Accesses& accesses, int capacity);

  // Null, if there is none.
  const Axis* lane_axis() const { return lanes_ >= 0 ? &axes_[lanes_] : nullptr; }
  const std::vector<Axis>& axes() const { return axes_; }
  Tile largest() const {
    return {steps_ >= 0 ? axes_[steps_].tile : 1, lanes_ >= 0 ? axes_[lanes_].tile : 1};
  }
  int64_t count() const;

  // Sets the machine's variables for a tile. In the rest of a split axis, it may be empty.
  Tile Enter(int64_t number, Machine& machine) const;

 private:
  int Widen(int axis, int most);

  std::vector<Axis> axes_;
  int lanes_ = -1;
  int steps_ = -1;
};

// "tiles of 4 x 1024"
std::string DescribeTiles(Tile tile);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_TILING_H_

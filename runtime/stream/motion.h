// How the parts that a pass needs move from each patch to the next, away from the ends.
//
// If a patch is a whole number of every period in the program, each part moves by the same amount
// each time. Otherwise some *sway*: the frames that a patch needs may be five now, and six the next
// time.

#ifndef WAVEKILN_RUNTIME_STREAM_MOTION_H_
#define WAVEKILN_RUNTIME_STREAM_MOTION_H_

#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {

// Of one axis of a part.
struct Motion {
  long double rate = 0;  // For each patch, on average.
  double sway = 0;       // The width of the band about that straight line, in which each end stays.

  bool moves() const { return rate != 0 || sway > 0; }
};

// How one value, or the patch itself, reads another.
struct Edge {
  std::optional<ValueId> reader;
  ValueId source;
  Coords index;
  // For each variable of that: the reader's axis, on which it counts from `origin`; or else a size.
  struct Variable {
    std::optional<int> axis;
    int64_t origin = 0;
    int64_t size = 0;
    Motion motion = {};
  };
  std::vector<Variable> variables;

  // Nothing, if it meets a bend.
  std::optional<Motion> MotionOf(const Index& expression) const;
};

class Motions {
 public:
  // From patch `first` to the middle of the pass, if no index meets a bend between them. An axis
  // that sways but goes nowhere is added to the pass's whole ones.
  static std::optional<Motions> From(const Program& program, Pass& pass, int64_t first);

  const std::vector<Motion>& of(ValueId id) const { return motions_[id]; }
  bool sways() const { return sways_; }
  bool IsReadOnce(ValueId id) const { return readers_[id] == 1; }
  // Nothing, if a guard keeps it from being read.
  std::optional<Edge> EdgeOf(ValueId reader, size_t i) const;
  Edge RootOf(ValueId id) const;

 private:
  Motions(const Program& program, const Pass& pass, int64_t first);
  Edge Along(std::optional<ValueId> reader, ValueId source,
             const std::vector<std::optional<int>>& axes) const;
  bool Follow(const Edge& edge);
  bool FollowAll(Pass& pass);

  const Program* program_;
  Needs hull_;
  std::vector<Motion> patch_;
  std::vector<std::vector<Motion>> motions_;
  std::vector<int> readers_;
  bool sways_ = false;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_MOTION_H_

// Which values wait on the host between passes, when the length of a recording is known.

#ifndef WAVEKILN_RUNTIME_STREAM_SPILLS_H_
#define WAVEKILN_RUNTIME_STREAM_SPILLS_H_

#include <set>

#include "wavekiln/runtime/stream/patches.h"

namespace wavekiln {

class Spills {
 public:
  // `sources` are the values that can be read, each with whether it is flat.
  explicit Spills(std::map<ValueId, bool> sources = {}) : sources_(std::move(sources)) {}

  bool empty() const { return stored_.empty() && fetched_.empty(); }
  // Whether it gets a pass, and later ones read it. It may be a source, or fetched, as well.
  bool IsStored(ValueId id) const { return stored_.contains(id); }
  // Whether it is a view that the host follows.
  bool IsFetched(ValueId id) const { return fetched_.contains(id); }
  // Whether it shares its pass with no other value.
  bool IsApart(ValueId id) const { return apart_.contains(id); }

  // Has the value read rather than computed, in the way that suits it.
  void Add(const Program& program, ValueId id);
  // Adds what several passes would each compute or decode at a cost, such as an iteration's state.
  void AddShared(const Program& program);
  // Changes something, so that the pass needs less. False, if nothing is left to try.
  bool Relieve(const Program& program, const Pass& pass, const Misfit& misfit);

 private:
  bool IsGiven(ValueId id) const { return sources_.contains(id) || IsStored(id) || IsFetched(id); }
  void MakeFlat(const Program& program, ValueId id);
  // What it takes to compute each value from those that are given, in bytes read.
  std::vector<double> CostsOf(const Program& program) const;

  std::map<ValueId, bool> sources_;
  std::set<ValueId> stored_;
  std::set<ValueId> fetched_;
  std::set<ValueId> apart_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_SPILLS_H_

// What passes read, and what they leave for later ones.

#ifndef WAVEKILN_RUNTIME_STREAM_KEEPER_H_
#define WAVEKILN_RUNTIME_STREAM_KEEPER_H_

#include "wavekiln/runtime/stream/blockwise.h"
#include "wavekiln/runtime/stream/needs.h"
#include "wavekiln/runtime/stream/store.h"

namespace wavekiln {

using Sources = std::map<ValueId, TensorSource>;
// The sinks of each value. A check's fails if it does not hold.
using Sinks = std::map<ValueId, TensorSink>;

// After any that the value has.
void AddSink(Sinks& sinks, ValueId id, const TensorSink& sink);

// It keeps each value from the pass that stores it to the last that reads it: in memory while there
// is room, and else on the disk. The program and the passes must outlive it.
class Keeper {
 public:
  Keeper(const Program& program, const std::vector<Pass>& passes, Sources sources, Sinks sinks,
         int64_t room);

  // Whether the disk can hold what will not fit in memory.
  absl::Status CheckSpace() const;

  // These are called for each pass in turn. A given value that has no source is fetched.
  Sources SourcesFor(int pass) const;
  // One for each value that the pass stores.
  absl::StatusOr<std::vector<RegionWriter>> WritersFor(int pass);
  void Finish(int pass, Sources folds);

 private:
  struct Kept {
    int stored_by;
    int last_read_by = -1;
    std::optional<Region> region = {};  // What is read of it.
    int64_t room = 0;                   // Its share of the memory.
    std::shared_ptr<Store> store = {};
  };

  void NoteRead(ValueId id, const Region& region, int pass);
  void ShareOut(int64_t room);
  TensorSource SourceOf(ValueId id) const;

  const Program& program_;
  const std::vector<Pass>& passes_;
  Sources sources_;
  Sinks sinks_;
  std::vector<std::vector<ValueId>> reads_;  // Of each pass.
  std::map<ValueId, Kept> kept_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_KEEPER_H_

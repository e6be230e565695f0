// The inputs of a live run that grow, and what has come of them.
//
// Time is counted in *ticks*. In each, every input gains a whole number of samples.

#ifndef WAVEKILN_RUNTIME_STREAM_FEEDS_H_
#define WAVEKILN_RUNTIME_STREAM_FEEDS_H_

#include <list>

#include "wavekiln/runtime/stream/driver.h"
#include "wavekiln/runtime/stream/lane.h"
#include "wavekiln/runtime/stream/spool.h"

namespace wavekiln {

class Feeds {
 public:
  // The lengths of the blocks relate as the rates do. If all are 0, the rates are the same.
  absl::Status Start(const TypeMap& blocks);
  // One that has all come already, at the rate of another.
  void AddWhole(const std::string& name, const TensorSource& source, const std::string& like);
  // Samples are kept in memory until they are dropped, or else on the disk until the end.
  void KeepAll();

  int64_t SamplesIn(const std::string& name, int64_t ticks) const {
    return feeds_.at(name).rate * ticks;
  }
  int64_t received(const std::string& name) const { return feeds_.at(name).received; }
  // Of the endless recording, and of what all inputs have had.
  int64_t EndlessTicks() const;
  int64_t ReceivedTicks() const;
  // By when the samples have come that are needed in a program of theirs.
  int64_t TicksFor(const Program& program, const Needs& needs) const;

  // With so many ticks; by default, with what has come.
  SourceMap Sources(std::optional<int64_t> ticks = {}) const;

  absl::Status Push(const std::string& name, const Tensor& block);
  // Drops what no lane will read.
  void Trim(const Program& endless, const std::list<Lane>& lanes);

 private:
  struct Feed {
    TensorType block;
    int64_t rate;  // Samples in a tick.
    std::shared_ptr<Spool> samples = std::make_shared<Spool>(INT64_MAX);
    int64_t received = 0;
    RegionReader whole = {};
  };
  // Null, unless it is one of these inputs.
  const Feed* FeedOf(const Program::Node& node) const;

  std::map<std::string, Feed> feeds_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_FEEDS_H_

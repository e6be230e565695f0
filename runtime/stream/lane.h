// A pass of an endless recording that moves along with its samples. Its first patches each have a
// block of their own, and one steady block serves all the rest.

#ifndef WAVEKILN_RUNTIME_STREAM_LANE_H_
#define WAVEKILN_RUNTIME_STREAM_LANE_H_

#include "wavekiln/runtime/stream/sweep.h"

namespace wavekiln {

struct Course {
  // Fills in the last three, unless no block can be steady or too many would come before it. Then
  // each patch is cut anew.
  bool Settle(const Program& endless);

  // The ticks after which a patch can run, given those that it reads.
  int64_t DueAt(int64_t read) const { return std::max(read + lag, least); }

  Pass pass;
  int64_t lag = 0;  // Ticks that must follow the samples of a patch, for it to be final.
  int64_t least =
      0;  // The ticks that must have come, since a shorter recording is planned in another way.
  int64_t first_steady = INT64_MAX;
  std::vector<Block> blocks = {};  // All that differ, with the steady one first.
  std::optional<Motions> motions = {};
};

// The program must outlive it, and it must stay where it is until its crew has been drained.
class Lane {
 public:
  Lane(const Program& endless, Course course, std::vector<RegionWriter> writers);

  const Course& course() const { return course_; }
  const Needs& next() const { return next_; }
  Sweep& sweep() { return sweep_; }
  // Where on that axis the part starts that it may yet need of a value.
  int64_t OldestOf(ValueId id, int axis) const;
  absl::Status Step(const Sources& sources, Crew& crew);

 private:
  void ShiftNeeds();

  const Program& endless_;
  Course course_;
  const Pass& pass_ = course_.pass;
  Sweep sweep_;
  Needs next_;
  const Needs ever_ = FindNeeds(endless_, pass_, Region::Whole(pass_.domain));
  std::map<std::string, ValueId> scans_;  // By their keys.
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_LANE_H_

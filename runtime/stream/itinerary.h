// Choosing the passes of a job, and the size of their blocks.

#ifndef WAVEKILN_RUNTIME_STREAM_ITINERARY_H_
#define WAVEKILN_RUNTIME_STREAM_ITINERARY_H_

#include "wavekiln/runtime/stream/keeper.h"
#include "wavekiln/runtime/stream/passes.h"

namespace wavekiln {

struct Itinerary {
  Program program;
  Sources sources;
  Sinks sinks;
  std::vector<Pass> passes = {};
  // If it has long axes in pieces, and so reads what waits out of order: the size of its blocks.
  std::optional<int64_t> shuffled_bytes = {};
};

// The program that computes just these values from those that can be read, all of them whole. Its
// inputs and outputs are named by their numbers in the given one.
Program Between(const Program& program, const Sources& sources, const Sinks& sinks);

class Planner {
 public:
  // The budget's bytes are the cap.
  Planner(const std::vector<Device>& devices, Budget budget);

  // Enough work to keep a device busy. Larger blocks would only take more of the host's memory.
  int64_t usual_bytes() const { return usual_bytes_; }

  // With blocks that keep the host's memory small too, shared among so many passes at one time.
  absl::StatusOr<std::vector<Pass>> PassesFor(const Program& program, const Sources& sources,
                                              const Sinks& sinks, int64_t shares = 1) const;
  // The last resort, with long axes rewritten and values spilled. Its error names a cap that would
  // do.
  absl::StatusOr<Itinerary> WithSpills(const Program& program, const Sources& sources,
                                       const Sinks& sinks) const;

 private:
  absl::StatusOr<Itinerary> WithSpillsUnder(int64_t cap, const Program& part,
                                            const Sources& sources, const Sinks& sinks) const;
  // Blocks take `bytes` if they can be so small.
  absl::StatusOr<std::vector<Pass>> PassesUnder(int64_t cap, int64_t bytes, const Program& program,
                                                const Sources& sources, const Sinks& sinks,
                                                int64_t shares,
                                                const std::optional<Spills>& spills) const;

  Budget budget_;
  int64_t usual_bytes_ = INT64_MAX;
  int64_t binding_bytes_ = INT64_MAX;
  int64_t device_bytes_ = INT64_MAX;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_ITINERARY_H_

// A pass that is under way.

#ifndef WAVEKILN_RUNTIME_STREAM_SWEEP_H_
#define WAVEKILN_RUNTIME_STREAM_SWEEP_H_

#include "wavekiln/runtime/stream/crew.h"
#include "wavekiln/runtime/stream/folds.h"
#include "wavekiln/runtime/stream/keeper.h"

namespace wavekiln {

// An error, if a caller's source gives something else.
absl::StatusOr<Tensor> ReadChecked(const TensorSource& source, const Region& region);

// Those of a patch, given where the one before has carried the scans to.
Needs NeedsInTurn(const Program& program, const Pass& pass, int64_t number, const Starts& carried);

// It must stay where it is until its crew has been drained.
class Sweep {
 public:
  // There is a writer for each value that the pass stores.
  Sweep(const Program& program, const Pass& pass, std::vector<RegionWriter> writers);

  // Each runs the next patch. The program may be another one than last time, if it is the same
  // graph.
  absl::Status Step(const Program& program, const Pass& pass, const Sources& sources, Crew& crew);
  // The pass is that of `endless`, and `domain` is what the actual recording has of it.
  absl::Status StepPadded(const Program& endless, const Program& actual, const Pass& pass,
                          const Shape& domain, const Sources& sources, Crew& crew);

  // With a block that the caller has cut for NextNeeds.
  absl::Status Start(const Block& block, const Needs& needs, const Shape& domain,
                     const Sources& sources, Crew& crew);

  Needs NextNeeds(const Program& program, const Pass& pass) const;
  int64_t done() const { return done_; }
  // Whether StepPadded has had to take a patch of the actual length.
  bool was_unpadded() const { return was_unpadded_; }
  // Adds the results of the pass's folds.
  void Finish(const Program& program, const Pass& pass, Sources& sources) const;

 private:
  std::vector<RegionWriter> writers_;
  bool keeps_order_;
  std::vector<HostTotals> totals_;
  int64_t done_ = 0;
  bool was_unpadded_ = false;
  Starts carried_to_;
  Crew::Carried carried_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_SWEEP_H_

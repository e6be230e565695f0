// Values that change while a live run goes on.
//
// A patch computes again some of what the one before it did, and must get the same. So wherever a
// control is spread along time, the host supplies that stretch, with each value from the sample at
// which it was set.

#ifndef WAVEKILN_RUNTIME_STREAM_CONTROLS_H_
#define WAVEKILN_RUNTIME_STREAM_CONTROLS_H_

#include <list>
#include <mutex>

#include "wavekiln/graph/graph.h"
#include "wavekiln/runtime/stream/lane.h"

namespace wavekiln {

class Controls {
 public:
  // Each name is that of an input or a parameter.
  absl::Status Start(const GraphData& graph, const TensorMap& first);
  const std::vector<std::string>& params() const { return params_; }
  // By the names of the programs' inputs.
  const TensorMap& values() const { return values_; }

  // `samples` is the length of the recording in that program.
  void FindSpreads(const Program& endless, int64_t samples);
  // For the controls and their spreads, in the program of any length.
  Sources SourcesFor(const Program& program);

  // Any thread may call this.
  absl::Status Set(const std::string& name, const Tensor& value);
  // What has been set counts from that sample on.
  absl::Status Apply(int64_t sample);
  // Drops what no lane will read.
  void Trim(const std::list<Lane>& lanes);

 private:
  struct Spread {
    ValueId view;  // In the endless program.
    int axis;
    long double ratio;                      // Its elements for each sample.
    Program slice;                          // Computes one of them.
    std::map<int64_t, Tensor> slices = {};  // By where each starts.
    int64_t read = 0;                       // No change can come before this.
  };

  // Calls `visit` with each view that could be a spread, and a name for it that does not depend on
  // the length. It says whether the view is one.
  void ForEachCandidate(const Program& program,
                        absl::FunctionRef<bool(ValueId, const std::string&)> visit) const;
  absl::StatusOr<std::pair<std::string, Tensor>> AsInput(const std::string& name,
                                                         const Tensor& value) const;
  static Tensor Read(Spread& spread, const Region& region);

  std::vector<std::string> params_;
  TypeMap types_;  // By the users' names.
  TensorMap values_;
  std::map<std::string, Spread> spreads_;
  std::mutex mutex_;
  TensorMap pending_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_CONTROLS_H_

// Running a graph on a recording that is still being made.

#ifndef WAVEKILN_RUNTIME_STREAM_LIVE_H_
#define WAVEKILN_RUNTIME_STREAM_LIVE_H_

#include "wavekiln/runtime/stream/blockwise.h"

namespace wavekiln {

struct LiveOptions {
  // The input that grows along its last axis. The type's size there is about how many samples to
  // gather before they are worked on; 0 leaves that to the memory.
  std::string input;
  TensorType block;
  SourceMap other_inputs = {};
  // Outputs and where they go. By default all wait for Take.
  SinkMap outputs = {};
  BlockOptions run = {};
};

// Push samples in pieces of any size, take what is final, and call Finish at the end. The results
// together are those of the whole recording. Whatever must wait for the end, such as the values
// that a maximum will scale, waits in a temporary file. The graph must outlive the run. One thread
// at a time may use it, and after an error it can only be destroyed.
class LiveRun {
 public:
  static absl::StatusOr<LiveRun> Create(const Graph& graph, const Device& device,
                                        LiveOptions options);
  LiveRun(LiveRun&&) noexcept;
  ~LiveRun();

  // When these return, the sinks have had all that is final.
  absl::Status Push(const Tensor& samples);
  absl::Status Finish();

  // What an output has given since the last call, if anything. It goes on along its time axis.
  absl::StatusOr<std::optional<Tensor>> Take(const std::string& output);

  // Whether the output comes as the samples do, rather than at the end.
  bool IsLive(const std::string& output) const;
  int64_t peak_device_bytes() const;

 private:
  class State;
  explicit LiveRun(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_LIVE_H_

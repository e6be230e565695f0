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
  // Other inputs that grow. The lengths of all the blocks relate as the inputs' rates do.
  TypeMap more_blocks = {};
  // Inputs and parameters that Set may change, with their first values.
  TensorMap controls = {};
};

// For each output that comes as the samples do: at most how many samples of `input` are pushed from
// the one that a result stands for, until that result is out. The first few may wait longer. It
// compiles nothing.
absl::StatusOr<std::map<std::string, int64_t>> LiveLatencies(const Graph& graph,
                                                             const Device& device,
                                                             LiveOptions options);

// Push samples in pieces of any size, take what is final, and call Finish at the end. The results
// together are those of the whole recording. Whatever must wait for the end, such as the values
// that a maximum will scale, waits in a temporary file.
//
// Create compiles and allocates all that the pushes need, or else says why not to `on_notice`. The
// graph must outlive the run. But for Set, one thread at a time may use it, and after an error of a
// push it can only be destroyed.
class LiveRun {
 public:
  static absl::StatusOr<LiveRun> Create(const Graph& graph, const Device& device,
                                        LiveOptions options);
  LiveRun(LiveRun&&) noexcept;
  ~LiveRun();

  // When these return, the sinks have had all that is final.
  absl::Status Push(const Tensor& samples);
  absl::Status PushTo(const std::string& input, const Tensor& samples);
  absl::Status Finish();

  // Changes a control, from the next sample that is pushed to `input`. Any thread may call it.
  absl::Status Set(const std::string& control, const Tensor& value);

  // What an output has given since the last call, if anything. It goes on along its time axis.
  absl::StatusOr<std::optional<Tensor>> Take(const std::string& output);

  // Whether the output comes as the samples do, rather than at the end.
  bool IsLive(const std::string& output) const;
  // As from LiveLatencies.
  std::map<std::string, int64_t> Latencies() const;
  int64_t peak_device_bytes() const;

 private:
  friend absl::StatusOr<std::map<std::string, int64_t>> LiveLatencies(const Graph&, const Device&,
                                                                      LiveOptions);
  class State;
  explicit LiveRun(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_LIVE_H_

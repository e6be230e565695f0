// Running a graph on tensors of any size, a block at a time, in flat memory.
//
// Halos, rates and carried state follow from the graph. The results are those of the whole tensors
// up to rounding, whatever the size of the blocks. docs/streams.md says what can be split.

#ifndef WAVEKILN_RUNTIME_STREAM_BLOCKWISE_H_
#define WAVEKILN_RUNTIME_STREAM_BLOCKWISE_H_

#include <functional>
#include <memory>
#include <optional>

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/region.h"
#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/plan.h"

namespace wavekiln {

struct BlockOptions {
  Attrs params = {};
  bool fuse = true;
  // The most device memory to use, in bytes. The default is half of the device's.
  std::optional<int64_t> memory = {};
  // Told the share of the work that is done, before each block or long step. An error stops the
  // run.
  std::function<absl::Status(double)> progress = {};
  // Told once of each reason why runs with a `varying` input cannot share their kernels.
  std::function<void(const std::string&)> on_notice = {};
  // The most of the host's memory for blocks and for what waits between passes. The rest waits in
  // temporary files. docs/streams.md has the default.
  std::optional<int64_t> host_memory = {};
};

struct TensorSink {
  // Gets each element once, most often on another thread. No two sinks are called at once.
  RegionWriter write;
  // If set, the blocks come in order along this axis, and are whole on the others.
  std::optional<int> in_order_along = {};
};

using SourceMap = std::map<std::string, TensorSource>;
using SinkMap = std::map<std::string, TensorSink>;

// The inputs whose size differs from run to run, and where.
struct Varying {
  enum class Axis { kLast, kFirst };

  std::vector<std::string> inputs;
  Axis axis = Axis::kLast;
};

// One sweep over the data: so many blocks, of which those away from the ends have this plan.
struct PassPlan {
  int64_t blocks;
  Plan plan;
};

// It keeps its kernels from one run to the next. The graph must outlive it. One thread at a time
// may use it.
class Blockwise {
 public:
  Blockwise(const Graph& graph, const Device& device, BlockOptions options = {});
  // Blocks go to whichever device is idle, and each has the cap on memory to itself. A job that is
  // not cut runs on the first.
  Blockwise(const Graph& graph, const Device& device, std::vector<Device> others,
            BlockOptions options);
  Blockwise(Blockwise&&) noexcept;
  ~Blockwise();

  // Computes the outputs that have sinks. Sources are read on the calling thread, perhaps more than
  // once. If `varying` names an input, runs that differ only in the length of its last axis share
  // their kernels, at some cost to each; but a device that compiles nothing has no need to.
  absl::Status Run(const SourceMap& inputs, const SinkMap& outputs,
                   const std::string& varying = {});
  // The same for several inputs, which have one size there; or for the size of a batch.
  absl::Status RunSharing(const SourceMap& inputs, const SinkMap& outputs, const Varying& varying);
  // Run in host memory, for all outputs.
  absl::StatusOr<TensorMap> Run(const TensorMap& inputs, const std::string& varying = {});

  // How inputs of these types are split, if they have to be.
  absl::StatusOr<std::vector<PassPlan>> Plans(const TypeMap& inputs) const;

  // For the runs from now on.
  void set_params(Attrs params);
  // The most memory that was in use on a device at one time.
  int64_t peak_device_bytes() const;
  // How many each has run.
  std::vector<int64_t> blocks_by_device() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_BLOCKWISE_H_

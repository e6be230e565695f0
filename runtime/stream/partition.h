// A graph on large inputs as tasks that any device, in any process, can run.

#ifndef WAVEKILN_RUNTIME_STREAM_PARTITION_H_
#define WAVEKILN_RUNTIME_STREAM_PARTITION_H_

#include "wavekiln/runtime/stream/block_runner.h"

namespace wavekiln {

// It depends only on its arguments, so each process makes its own, and they exchange plain tensors.
// Any thread may use it.
class Partition {
 public:
  // One patch of one pass.
  struct Task {
    int pass;
    Region patch;
    std::map<std::string, Block::Read> reads = {};  // Of inputs, and of earlier passes' results.
    bool follows = false;  // Whether it needs what the task before it has carried.
    Starts carried_to = {};
    Starts next = {};
  };
  struct Result {
    std::vector<Tensor> stored = {};
    std::vector<std::vector<Tensor>> totals = {};  // For each fold, its fields.
    TensorMap carried = {};
  };

  // Each task takes about so many bytes of device memory.
  static absl::StatusOr<Partition> Create(const Graph& graph, const Bindings& bindings,
                                          int64_t bytes);

  const Program& program() const { return program_; }
  const std::vector<Pass>& passes() const { return passes_; }
  const std::vector<Task>& tasks() const { return tasks_; }

  absl::StatusOr<Result> Run(const Task& task, const TensorMap& reads, const TensorMap& carried,
                             BlockRunner& runner) const;
  // The value of a fold, from each patch's fields.
  Tensor Finish(ValueId fold,
                const std::vector<std::pair<Region, std::vector<Tensor>>>& totals) const;

 private:
  Needs NeedsOf(const Task& task) const;

  Program program_;
  std::vector<Pass> passes_;
  std::vector<Task> tasks_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_PARTITION_H_

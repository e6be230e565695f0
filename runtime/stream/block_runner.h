// Runs blocks one after another, while the host reads the next and writes the last.

#ifndef WAVEKILN_RUNTIME_STREAM_BLOCK_RUNNER_H_
#define WAVEKILN_RUNTIME_STREAM_BLOCK_RUNNER_H_

#include <deque>
#include <functional>
#include <future>

#include "wavekiln/graph/lru.h"
#include "wavekiln/runtime/executable.h"
#include "wavekiln/runtime/stream/block.h"
#include "wavekiln/runtime/stream/patches.h"

namespace wavekiln {

class BlockRunner {
 public:
  using Consumer = std::function<absl::Status(const TensorMap& results)>;

  // It keeps the blocks that it has compiled, as far as they fit the budget together.
  BlockRunner(const Device& device, const Budget& budget) : stream_(device), budget_(budget) {}
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;
  ~BlockRunner() { Abandon(); }

  // Afterwards these blocks, in any order, compile and allocate nothing, if they fit the budget
  // together with those that it has.
  absl::Status Prepare(const std::vector<Block>& blocks);
  // `inputs` are the block's reads. `carried` has its seeds by their keys, and is given its
  // carries. Consumers are called in order, on another thread or in Drain.
  absl::Status Start(const Block& block, const TensorMap& inputs, DeviceTensorMap& carried,
                     Consumer consumer);
  // The same for a block whose results are waited for.
  absl::StatusOr<TensorMap> Compute(const Block& block, const TensorMap& inputs,
                                    DeviceTensorMap& carried);
  // Waits until every consumer has returned.
  absl::Status Drain();
  // Drains, and frees the device memory of all that it has compiled.
  absl::Status Release();
  // After an error: waits for what is under way, and calls no more consumers.
  void Abandon();

  Stream& stream() { return stream_; }
  const Budget& budget() const { return budget_; }
  int64_t peak_bytes() const { return peak_bytes_; }

 private:
  struct Work {
    Program program;
    bool operator==(const Program& other) const { return HaveSameWork(program, other); }
  };
  struct Compiled {
    Executable executable;
    DeviceTensorMap inputs = {};
    DeviceTensorMap outputs = {};
  };
  struct Started {
    Event done;
    TensorMap results;
    Consumer consumer;
  };

  absl::StatusOr<Compiled*> Find(const Program& program);
  absl::StatusOr<TensorMap> Enqueue(const Block& block, const TensorMap& inputs,
                                    DeviceTensorMap& carried);
  // The host's tensor itself if the device shares its memory; else `name` in `kept`, which is made
  // once.
  absl::StatusOr<DeviceTensor> StandIn(const Tensor& host, const std::string& name,
                                       DeviceTensorMap& kept) const;
  // Memory for a carry: what an earlier one of that key has left, or else new.
  absl::StatusOr<DeviceTensor> TakeSpare(const std::string& key, const TensorType& type);
  absl::Status HandOver();
  absl::Status AwaitConsumer() { return consuming_.valid() ? consuming_.get() : absl::OkStatus(); }

  Stream stream_;
  Budget budget_;
  Lru<Work, Compiled> compiled_{256};
  std::multimap<std::string, DeviceTensor> spares_;
  std::deque<Started> started_;
  std::future<absl::Status> consuming_;
  int64_t peak_bytes_ = 0;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_BLOCK_RUNNER_H_

// Deals blocks out to one device or several.

#ifndef WAVEKILN_RUNTIME_STREAM_CREW_H_
#define WAVEKILN_RUNTIME_STREAM_CREW_H_

#include <condition_variable>
#include <list>
#include <mutex>

#include "wavekiln/runtime/stream/block_runner.h"

namespace wavekiln {

class Crew {
 public:
  // The states of one sweep's scans, on each device; and the device that had its last block.
  struct Carried {
    std::map<int, DeviceTensorMap> on;
    int last = 0;
  };

  // `memory` is the cap for each device, by default half of its own.
  Crew(const std::vector<Device>& devices, bool fuse, std::optional<int64_t> memory);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { Abandon(); }

  // As BlockRunner's. A block goes to the first device that is idle, or to the one that has its
  // seeds. No two consumers are called at once.
  absl::Status Start(const Block& block, const TensorMap& inputs, Carried& carried,
                     bool keeps_order, BlockRunner::Consumer consumer);
  absl::Status Drain();
  void Abandon();

  // It does what is not spread.
  BlockRunner& first() { return *members_[0].runner; }
  // What suits each of them.
  const Budget& budget() const { return budget_; }
  // Of the one that has used most.
  int64_t peak_bytes() const;
  std::vector<int64_t> blocks() const;

 private:
  struct Member {
    std::unique_ptr<BlockRunner> runner;
    int64_t blocks = 0;
  };
  struct Job {
    int member;
    bool keeps_order;
    BlockRunner::Consumer consumer;
    std::optional<absl::StatusOr<TensorMap>> results = {};
    std::future<void> work = {};  // Its destructor waits.
  };

  std::optional<int> IdleMember(std::optional<int> wanted) const;
  // `is_done` is called with the lock held.
  absl::Status ConsumeUntil(absl::FunctionRef<bool()> is_done);

  std::vector<Member> members_;
  Budget budget_;
  std::mutex mutex_;  // Guards the results of the jobs.
  std::condition_variable has_results_;
  std::list<Job> jobs_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_CREW_H_

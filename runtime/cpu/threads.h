// Sharing a job's tasks among threads.

#ifndef WAVEKILN_RUNTIME_CPU_THREADS_H_
#define WAVEKILN_RUNTIME_CPU_THREADS_H_

#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace wavekiln::cpu {

// One thread's share of the tasks 0, 1, ...
class Share {
 public:
  Share(std::atomic<int64_t>& taken, int64_t count, int threads)
      : taken_(taken), count_(count), threads_(threads) {}

  // False once all have been taken.
  bool Next(int64_t& task) {
    if (next_ == end_ && !TakeMore()) return false;
    task = next_++;
    return true;
  }

 private:
  bool TakeMore();

  std::atomic<int64_t>& taken_;
  int64_t count_;
  int threads_;
  int64_t next_ = 0;
  int64_t end_ = 0;
};

// Calls `work` on this thread, and on as many more as `cost` is worth, up to `threads` in all. That
// is the cost of all tasks, in additions. All round as this thread does.
//
// Workers belong to the process and sleep when idle. A forked child starts its own.
void ShareTasks(int64_t count, double cost, int threads, absl::FunctionRef<void(Share&)> work);

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_THREADS_H_

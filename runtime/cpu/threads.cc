#include "wavekiln/runtime/cpu/threads.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/system.h"

namespace wavekiln::cpu {
namespace {

// About 10 microseconds: several times what it takes to hand a job to a thread that is awake.
constexpr double kCostPerThread = 1 << 17;
// Waking a thread takes about half of this, and the next kernel often follows sooner.
constexpr std::chrono::microseconds kPatience(50);

template <typename Condition>
void WatchBriefly(std::unique_lock<std::mutex>& lock, Condition holds) {
  if (holds()) return;
  lock.unlock();
  const auto end = std::chrono::steady_clock::now() + kPatience;
  bool has_lock = false;
  while (!(has_lock = holds() && lock.try_lock()) && std::chrono::steady_clock::now() < end)
    std::this_thread::yield();
  if (!has_lock) lock.lock();
}

struct Job {
  void Work() {
    Share share(taken, count, threads);
    work(share);
  }

  absl::FunctionRef<void(Share&)> work;
  int64_t count;
  int threads;
  std::fenv_t rounding = {};
  std::atomic<int64_t> taken = 0;
  // The pool's mutex guards the rest.
  int vacancies = threads - 1;
  std::atomic<int> helpers = 0;
  std::exception_ptr thrown = {};
};

// It is never destroyed, since its workers never end.
class Pool {
 public:
  static Pool& Get() {
    static Pool* pool = new Pool;
    // The child of a fork has none of the workers, and the mutex may be held by one.
    [[maybe_unused]] static const bool is_handled =
        (os::OnForkInChild([] { pool = new Pool(pool); }), true);
    return *pool;
  }

  void Run(Job& job) {
    std::fegetenv(&job.rounding);
    std::unique_lock lock(mutex_);
    Hire(job.threads - 1);
    KeepOffThisCore();
    open_.push_back(&job);
    ++posted_;
    for (int i = 1; i < job.threads; ++i) has_job_.notify_one();
    WorkOn(job, lock);
    std::erase(open_, &job);
    const auto is_done = [&] { return job.helpers == 0; };
    WatchBriefly(lock, is_done);
    has_helped_.wait(lock, is_done);
    if (job.thrown) std::rethrow_exception(job.thrown);
  }

 private:
  explicit Pool(const Pool* parents = nullptr) : parents_(parents) {}

  static void WorkOn(Job& job, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    try {
      job.Work();
      lock.lock();
    } catch (...) {
      lock.lock();
      job.thrown = std::current_exception();
    }
  }

  void Hire(int wanted) {
    if (std::ssize(workers_) >= wanted) return;
    avoided_core_ = -1;
    try {
      while (std::ssize(workers_) < wanted)
        workers_.push_back(os::StartQuietThread([this] { Serve(); }));
    } catch (const std::system_error&) {
      // The system allows no more. Those that there are take all tasks.
    }
  }

  // Linux likes to wake a thread on the waker's core, and may leave the two there for a whole job.
  void KeepOffThisCore() {
    const int core = os::CurrentCore();
    if (core >= 0 && std::exchange(avoided_core_, core) != core) os::KeepOffCore(core, workers_);
  }

  void Serve() {
    for (std::unique_lock lock(mutex_);;) {
      WatchBriefly(lock, [&, seen = posted_ - open_.size()] { return posted_ != seen; });
      has_job_.wait(lock, [&] { return !open_.empty(); });
      Job& job = *open_.front();
      if (--job.vacancies == 0) std::erase(open_, &job);
      ++job.helpers;
      std::fesetenv(&job.rounding);
      WorkOn(job, lock);
      if (--job.helpers == 0) has_helped_.notify_all();
    }
  }

  [[maybe_unused]] const Pool* parents_;  // So that it counts as no leak.
  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable has_helped_;
  std::vector<Job*> open_;
  std::atomic<size_t> posted_ = 0;  // How many jobs there have been.
  std::vector<std::thread> workers_;
  int avoided_core_ = -1;
};

}  // namespace

// Long stretches first, so that threads keep to their own pages; then short ones, so that they end
// together.
bool Share::TakeMore() {
  next_ = taken_.load(std::memory_order_relaxed);
  do {
    end_ = next_ + CeilDiv(count_ - next_, 2 * threads_);
  } while (!taken_.compare_exchange_weak(next_, end_, std::memory_order_relaxed));
  return next_ < end_;
}

void ShareTasks(int64_t count, double cost, int threads, absl::FunctionRef<void(Share&)> work) {
  const double worth = std::min(cost / kCostPerThread, static_cast<double>(count));
  Job job = {work, count, static_cast<int>(std::clamp<double>(worth, 1, threads))};
  job.threads == 1 ? job.Work() : Pool::Get().Run(job);
}

}  // namespace wavekiln::cpu

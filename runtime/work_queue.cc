#include "wavekiln/runtime/work_queue.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// These bound what a stream holds while the host runs ahead, and when it is idle.
constexpr int64_t kMostPending = 64;
constexpr size_t kMostIdleStaging = 8;

}  // namespace

absl::StatusOr<const vulkan::Buffer*> Work::Stage(int64_t bytes, vulkan::Buffer::Memory memory) {
  std::list<vulkan::Buffer>& idle = queue_->idle_staging_;
  const auto found = std::ranges::find_if(idle, [&](const vulkan::Buffer& buffer) {
    const int64_t size = std::ssize(buffer.mapped());
    return buffer.memory() == memory && size >= bytes && size <= 4 * bytes;
  });
  if (found != idle.end()) {
    staging_.splice(staging_.end(), idle, found);
  } else {
    WK_ASSIGN_OR_RETURN(auto buffer,
                        vulkan::Buffer::Create(*queue_->device_.context(), bytes, memory));
    staging_.push_back(std::move(buffer));
  }
  return &staging_.back();
}

absl::Status WorkQueue::CheckSubmits() const {
  if (recording_ == VK_NULL_HANDLE) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this stream only records, so there is nothing to wait for; submit its command buffer, wait, "
      "and call Recording::Complete");
}

absl::Status WorkQueue::Add(absl::FunctionRef<absl::Status(Work&)> record) {
  const std::lock_guard lock(mutex_);
  Work work(*this);
  const auto recorder = [&](VkCommandBuffer to) {
    work.commands_ = to;
    WK_RETURN_IF_ERROR(record(work));
    vulkan::HostBarrier(to);
    return absl::OkStatus();
  };
  absl::Status status;
  if (recording_ == VK_NULL_HANDLE) {
    WK_RETURN_IF_ERROR(Submit(work, recorder));
  } else {
    // Even after an error, what was recorded needs its resources.
    vulkan::FullBarrier(recording_);
    status = recorder(recording_);
  }
  pending_.push_back(std::move(work));
  status.Update(device_.context()->instance().TakeFindings());
  return status;
}

absl::Status WorkQueue::Submit(Work& work, vulkan::Commands::Recorder recorder) {
  WK_RETURN_IF_ERROR(Retire(retired_ + std::ssize(pending_) + 1 - kMostPending));
  if (idle_submissions_.empty()) {
    WK_ASSIGN_OR_RETURN(work.submission_, vulkan::Commands::Create(*device_.context()));
  } else {
    work.submission_ = std::move(idle_submissions_.back());
    idle_submissions_.pop_back();
  }
  return work.submission_->Start(recorder);
}

absl::Status WorkQueue::Retire(int64_t serial) {
  for (; !pending_.empty(); pending_.pop_front(), ++retired_) {
    Work& work = pending_.front();
    if (retired_ >= serial && !work.submission_->IsDone()) break;
    if (absl::Status status = work.submission_->Wait(); !status.ok()) {
      // The caller may now free the targets of its downloads.
      for (Work& abandoned : pending_) abandoned.actions_.clear();
      return status;
    }
    for (const auto& action : work.actions_) fault_.Update(action());
    idle_submissions_.push_back(std::move(work.submission_));
    idle_staging_.splice(idle_staging_.begin(), work.staging_);
    while (idle_staging_.size() > kMostIdleStaging) idle_staging_.pop_back();
  }
  return absl::OkStatus();
}

int64_t WorkQueue::serial() {
  const std::lock_guard lock(mutex_);
  return retired_ + std::ssize(pending_);
}

absl::StatusOr<bool> WorkQueue::HasReached(int64_t serial) {
  const std::lock_guard lock(mutex_);
  WK_RETURN_IF_ERROR(Retire(0));
  return retired_ >= serial;
}

absl::Status WorkQueue::WaitFor(int64_t serial) {
  const std::lock_guard lock(mutex_);
  WK_RETURN_IF_ERROR(Retire(serial));
  return device_.context()->instance().TakeFindings();
}

void WorkQueue::RunActions() {
  const std::lock_guard lock(mutex_);
  for (const Work& work : pending_) {
    for (const auto& action : work.actions_) fault_.Update(action());
  }
}

absl::Status WorkQueue::TakeFault() {
  const std::lock_guard lock(mutex_);
  return std::exchange(fault_, absl::OkStatus());
}

}  // namespace wavekiln

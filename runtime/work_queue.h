// What is behind a Stream: its work in flight, and the resources that finished work leaves.

#ifndef WAVEKILN_RUNTIME_WORK_QUEUE_H_
#define WAVEKILN_RUNTIME_WORK_QUEUE_H_

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/vulkan/commands.h"

namespace wavekiln {

class WorkQueue;

// The commands of one call, and what must last until they have run.
class Work {
 public:
  VkCommandBuffer commands() const { return commands_; }
  void Keep(std::shared_ptr<const void> resource) { kept_.push_back(std::move(resource)); }
  // Host memory of at least that size.
  absl::StatusOr<const vulkan::Buffer*> Stage(int64_t bytes, vulkan::Buffer::Memory memory);
  // For when the commands have run. An error is a fault in the data.
  void Then(std::function<absl::Status()> action) { actions_.push_back(std::move(action)); }

 private:
  friend class WorkQueue;
  explicit Work(WorkQueue& queue) : queue_(&queue) {}

  WorkQueue* queue_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::list<vulkan::Buffer> staging_;
  std::vector<std::function<absl::Status()>> actions_;
  std::unique_ptr<vulkan::Commands> submission_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

// Any thread may use it.
class WorkQueue {
 public:
  // Given a command buffer, it records into that and submits nothing.
  explicit WorkQueue(Device device, VkCommandBuffer recording = VK_NULL_HANDLE)
      : device_(std::move(device)), recording_(recording) {}

  const Device& device() const { return device_; }
  absl::Status CheckSubmits() const;

  // The commands come after a barrier, and the host can read what they wrote.
  absl::Status Add(absl::FunctionRef<absl::Status(Work&)> record);

  // A serial counts the work added so far.
  int64_t serial();
  absl::StatusOr<bool> HasReached(int64_t serial);
  absl::Status WaitFor(int64_t serial);
  // For a recording whose commands have run.
  void RunActions();
  absl::Status TakeFault();

 private:
  friend class Work;
  absl::Status Submit(Work& work, vulkan::Commands::Recorder recorder);
  // Finishes the work that is done, having waited for that up to `serial`.
  absl::Status Retire(int64_t serial);

  const Device device_;
  VkCommandBuffer recording_;
  std::mutex mutex_;
  std::deque<Work> pending_;
  int64_t retired_ = 0;
  absl::Status fault_;
  std::vector<std::unique_ptr<vulkan::Commands>> idle_submissions_;
  std::list<vulkan::Buffer> idle_staging_;  // The latest first.
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_WORK_QUEUE_H_

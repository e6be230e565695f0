// What is behind a Stream: its work in flight, and the resources that finished work leaves.

#ifndef WAVEKILN_RUNTIME_VULKAN_WORK_QUEUE_H_
#define WAVEKILN_RUNTIME_VULKAN_WORK_QUEUE_H_

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"

namespace wavekiln::vulkan {

class WorkQueue;

// The commands of one call, and what must last until they have run.
class Work {
 public:
  VkCommandBuffer commands() const { return commands_; }
  void Keep(std::shared_ptr<const void> resource) { kept_.push_back(std::move(resource)); }
  // Host memory of at least that size.
  absl::StatusOr<const Buffer*> Stage(int64_t bytes, Buffer::Memory memory);
  // For when the commands have run. An error is a fault in the data.
  void Then(std::function<absl::Status()> action) { actions_.push_back(std::move(action)); }

 private:
  friend class WorkQueue;
  explicit Work(WorkQueue& queue) : queue_(&queue) {}

  WorkQueue* queue_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::list<Buffer> staging_;
  std::vector<std::function<absl::Status()>> actions_;
  std::unique_ptr<Commands> submission_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

class WorkQueue final : public backend::Queue {
 public:
  // The context must outlive it. Given a command buffer, it records into that and submits nothing.
  explicit WorkQueue(Context& context, VkCommandBuffer recording = VK_NULL_HANDLE)
      : context_(context), recording_(recording) {}

  // The commands come after a barrier, and the host can read what they wrote.
  absl::Status Add(absl::FunctionRef<absl::Status(Work&)> record);
  // For a recording whose commands have run.
  void RunActions();

  absl::Status Upload(const std::byte* source, const backend::Transfer& transfer) override;
  absl::Status Download(backend::Transfer transfer, std::byte* target) override;
  absl::Status Reserve(const std::vector<int64_t>& uploads,
                       const std::vector<int64_t>& downloads) override;
  absl::Status CheckSubmits() const override;
  int64_t serial() override;
  absl::StatusOr<bool> HasReached(int64_t serial) override;
  absl::Status WaitFor(int64_t serial) override;
  absl::Status TakeFault() override;

 private:
  friend class Work;
  // Null, if the transfer has to take its turn on the device.
  absl::StatusOr<const Buffer*> IdleBuffer(const backend::Transfer& transfer);
  absl::Status Submit(Work& work, Commands::Recorder recorder);
  // Finishes the work that is done, having waited for that up to `serial`.
  absl::Status Retire(int64_t serial);

  Context& context_;
  VkCommandBuffer recording_;
  std::mutex mutex_;
  std::deque<Work> pending_;
  int64_t retired_ = 0;
  absl::Status fault_;
  std::vector<std::unique_ptr<Commands>> idle_submissions_;
  std::list<Buffer> idle_staging_;  // The latest first.
  bool has_reserved_ = false;       // Then all of those are kept.
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_WORK_QUEUE_H_

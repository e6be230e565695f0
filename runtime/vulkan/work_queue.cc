#include "wavekiln/runtime/vulkan/work_queue.h"

#include <algorithm>
#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device_memory.h"

namespace wavekiln::vulkan {
namespace {

// These bound what a stream holds while the host runs ahead, and when it is idle.
constexpr int64_t kMostPending = 64;
constexpr size_t kMostIdleStaging = 8;

// From staging memory, which holds the pieces with no gaps.
std::vector<VkBufferCopy> CopiesOf(const backend::Transfer& transfer) {
  std::vector<VkBufferCopy> copies;
  VkDeviceSize staged = 0;
  for (const backend::Transfer::Piece& piece : transfer.pieces) {
    const auto offset = static_cast<VkDeviceSize>(piece.buffer_offset);
    if (copies.empty() || copies.back().dstOffset + copies.back().size != offset)
      copies.push_back({staged, offset, 0});
    copies.back().size += piece.bytes;
    staged += piece.bytes;
  }
  return copies;
}

}  // namespace

absl::StatusOr<const Buffer*> Work::Stage(int64_t bytes, Buffer::Memory memory) {
  std::list<Buffer>& idle = queue_->idle_staging_;
  const auto waste = [&](const Buffer& buffer) {
    const int64_t size = std::ssize(buffer.mapped());
    return buffer.memory() == memory && size >= bytes ? size - bytes : INT64_MAX;
  };
  const auto found = std::ranges::min_element(idle, {}, waste);
  if (found != idle.end() && waste(*found) <= 3 * bytes) {
    staging_.splice(staging_.end(), idle, found);
  } else {
    WK_ASSIGN_OR_RETURN(auto buffer, Buffer::Create(queue_->context_, bytes, memory));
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
    HostBarrier(to);
    return absl::OkStatus();
  };
  absl::Status status;
  if (recording_ == VK_NULL_HANDLE) {
    WK_RETURN_IF_ERROR(Submit(work, recorder));
  } else {
    // Even after an error, what was recorded needs its resources.
    FullBarrier(recording_);
    status = recorder(recording_);
  }
  pending_.push_back(std::move(work));
  status.Update(context_.instance().TakeFindings());
  return status;
}

absl::Status WorkQueue::Upload(const std::byte* source, const backend::Transfer& transfer) {
  WK_ASSIGN_OR_RETURN(const Buffer* idle, IdleBuffer(transfer));
  if (idle != nullptr && idle->is_writable()) {
    for (const auto& [host_offset, buffer_offset, bytes] : transfer.pieces)
      std::memcpy(&idle->mapped()[buffer_offset], source + host_offset, bytes);
    return absl::OkStatus();
  }
  return Add([&](Work& work) {
    WK_ASSIGN_OR_RETURN(const Buffer* staging, work.Stage(transfer.bytes, Buffer::Memory::kUpload));
    for (std::byte* to = staging->mapped().data(); const auto& piece : transfer.pieces)
      to = std::copy_n(source + piece.host_offset, piece.bytes, to);
    const std::vector<VkBufferCopy> copies = CopiesOf(transfer);
    vkCmdCopyBuffer(work.commands(), staging->get(), DeviceMemory::Of(*transfer.buffer).get(),
                    copies.size(), copies.data());
    work.Keep(DeviceMemory::Claim(transfer.buffer));
    return absl::OkStatus();
  });
}

absl::Status WorkQueue::Download(backend::Transfer transfer, std::byte* target) {
  WK_ASSIGN_OR_RETURN(const Buffer* idle, IdleBuffer(transfer));
  // An earlier download may have the same target.
  if (idle != nullptr && idle->is_readable() && HasReached(serial()).value_or(false)) {
    for (const auto& [host_offset, buffer_offset, bytes] : transfer.pieces)
      std::memcpy(target + host_offset, &idle->mapped()[buffer_offset], bytes);
    return absl::OkStatus();
  }
  return Add([&](Work& work) {
    WK_ASSIGN_OR_RETURN(const Buffer* staging,
                        work.Stage(transfer.bytes, Buffer::Memory::kDownload));
    std::vector<VkBufferCopy> copies = CopiesOf(transfer);
    for (VkBufferCopy& copy : copies) std::swap(copy.srcOffset, copy.dstOffset);
    vkCmdCopyBuffer(work.commands(), DeviceMemory::Of(*transfer.buffer).get(), staging->get(),
                    copies.size(), copies.data());
    work.Keep(DeviceMemory::Claim(transfer.buffer));
    work.Then([staging, target, pieces = std::move(transfer.pieces)] {
      for (const std::byte* from = staging->mapped().data(); const auto& piece : pieces)
        std::memcpy(target + piece.host_offset, std::exchange(from, from + piece.bytes),
                    piece.bytes);
      return absl::OkStatus();
    });
    return absl::OkStatus();
  });
}

absl::Status WorkQueue::Reserve(const std::vector<int64_t>& uploads,
                                const std::vector<int64_t>& downloads) {
  const std::lock_guard lock(mutex_);
  has_reserved_ = true;
  for (const auto& [sizes, memory] :
       {std::pair(&uploads, Buffer::Memory::kUpload), {&downloads, Buffer::Memory::kDownload}}) {
    for (const int64_t bytes : *sizes) {
      WK_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Create(context_, bytes, memory));
      idle_staging_.push_front(std::move(buffer));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<const Buffer*> WorkQueue::IdleBuffer(const backend::Transfer& transfer) {
  if (recording_ != VK_NULL_HANDLE) return nullptr;
  const std::lock_guard lock(mutex_);
  WK_RETURN_IF_ERROR(Retire(0));
  return DeviceMemory::Of(*transfer.buffer).idle();
}

absl::Status WorkQueue::Submit(Work& work, Commands::Recorder recorder) {
  WK_RETURN_IF_ERROR(Retire(retired_ + std::ssize(pending_) + 1 - kMostPending));
  if (idle_submissions_.empty()) {
    WK_ASSIGN_OR_RETURN(work.submission_, Commands::Create(context_));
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
    while (!has_reserved_ && idle_staging_.size() > kMostIdleStaging) idle_staging_.pop_back();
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
  return context_.instance().TakeFindings();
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

}  // namespace wavekiln::vulkan

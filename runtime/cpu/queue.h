// The CPU's buffers, and its queue.

#ifndef WAVEKILN_RUNTIME_CPU_QUEUE_H_
#define WAVEKILN_RUNTIME_CPU_QUEUE_H_

#include <cstring>
#include <memory>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "wavekiln/runtime/backend/backend.h"

namespace wavekiln::cpu {

class HostBuffer final : public backend::Buffer {
 public:
  static std::shared_ptr<std::byte> At(const backend::Span& span) {
    return {span.buffer, span.buffer->host_bytes() + span.offset};
  }

  HostBuffer(std::shared_ptr<backend::Device> device, std::shared_ptr<std::byte> memory)
      : backend::Buffer(std::move(device), {0, reinterpret_cast<intptr_t>(memory.get())}),
        memory_(std::move(memory)) {}

  std::byte* host_bytes() const override { return memory_.get(); }

 private:
  std::shared_ptr<std::byte> memory_;
};

// The caller does its work at once, so all that ever waits is a fault.
class Queue final : public backend::Queue {
 public:
  // An error is a fault in the data.
  void Do(absl::FunctionRef<absl::Status()> work) {
    const std::lock_guard lock(mutex_);
    fault_.Update(work());
  }

  absl::Status Upload(const std::byte* source, const backend::Transfer& transfer) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [host, own, bytes] : transfer.pieces)
      std::memmove(transfer.buffer->host_bytes() + own, source + host, bytes);
    return absl::OkStatus();
  }

  absl::Status Download(backend::Transfer transfer, std::byte* target) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [host, own, bytes] : transfer.pieces)
      std::memmove(target + host, transfer.buffer->host_bytes() + own, bytes);
    return absl::OkStatus();
  }

  absl::Status CheckSubmits() const override { return absl::OkStatus(); }
  int64_t serial() override { return 0; }
  absl::StatusOr<bool> HasReached(int64_t) override { return true; }
  absl::Status WaitFor(int64_t) override { return absl::OkStatus(); }

  absl::Status TakeFault() override {
    const std::lock_guard lock(mutex_);
    return std::exchange(fault_, absl::OkStatus());
  }

 private:
  std::mutex mutex_;
  absl::Status fault_;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_QUEUE_H_

// The CPU back end, as the runtime sees it.

#ifndef WAVEKILN_RUNTIME_CPU_DEVICE_H_
#define WAVEKILN_RUNTIME_CPU_DEVICE_H_

#include <atomic>
#include <memory>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/cpu/vector/loops.h"

namespace wavekiln::cpu {

inline constexpr char kName[] = "cpu";
// The index of a device that was opened with no look at those before it.
inline constexpr int kUncounted = -1;

// With the best instruction set, or the one that WAVEKILN_CPU names.
absl::StatusOr<DeviceInfo> Describe(int index);
absl::StatusOr<std::shared_ptr<backend::Device>> Open(const DeviceOptions& options, int index);

// Fills memory with what is NaN as a float and as a double.
void Poison(std::byte* memory, int64_t bytes);

class CpuDevice final : public backend::Device {
 public:
  CpuDevice(DeviceInfo info, bool validates);

  const Loops& loops() const { return loops_; }
  bool validates() const { return validates_; }
  absl::StatusOr<std::shared_ptr<std::byte>> AllocateBytes(int64_t bytes);

  const DeviceInfo& info() const override { return info_; }
  DeviceCounters counters() const override { return {.allocations = allocations_}; }
  int threads() const override { return threads_; }
  absl::Status SetThreads(int threads) override;
  bool compiles() const override { return false; }
  bool shares_host_memory() const override { return true; }

  absl::StatusOr<std::shared_ptr<const backend::Buffer>> Allocate(int64_t bytes) override;
  std::shared_ptr<const backend::Buffer> Borrow(std::shared_ptr<std::byte> memory) override;
  std::shared_ptr<backend::Queue> NewQueue() override;
  absl::StatusOr<std::shared_ptr<backend::LoadedPlan>> Load(Plan plan) override;

 private:
  const DeviceInfo info_;
  const Loops& loops_;
  const bool validates_;
  std::atomic<int> threads_ = 1;
  std::atomic<int64_t> allocations_ = 0;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_DEVICE_H_

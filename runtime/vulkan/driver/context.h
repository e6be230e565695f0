// An open device, with its one queue.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_CONTEXT_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_CONTEXT_H_

#include <atomic>
#include <memory>
#include <mutex>

#include "wavekiln/runtime/vulkan/driver/adapter.h"
#include "wavekiln/runtime/vulkan/driver/disk_cache.h"
#include "wavekiln/runtime/vulkan/driver/instance.h"

namespace wavekiln::vulkan {

class PipelineStore;

// It must outlive every object that is made on it.
class Context {
 public:
  struct Counters {
    std::atomic<int64_t> allocations = 0;
    std::atomic<int64_t> pipelines = 0;
    std::atomic<int64_t> compilations = 0;
  };

  static absl::StatusOr<std::shared_ptr<Context>> Create(std::unique_ptr<Instance> instance,
                                                         const Adapter& adapter, DiskCache cache);

  // The caller's device, which is not destroyed. The mutex may be null.
  static std::shared_ptr<Context> Borrow(std::unique_ptr<Instance> instance, Adapter adapter,
                                         DiskCache cache, VkDevice device, VkQueue queue,
                                         std::mutex* queue_mutex);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  Instance& instance() { return *instance_; }
  const Adapter& adapter() const { return adapter_; }
  VkDevice device() const { return device_; }
  const DiskCache& cache() const { return cache_; }
  PipelineStore& pipelines() { return *pipelines_; }
  Counters& counters() { return counters_; }
  // Each allocation holds a copy, so its count of users counts them.
  std::shared_ptr<const void> allocation_token() const { return allocation_token_; }

  // Whoever submits to the queue holds the mutex.
  VkQueue queue() const { return queue_; }
  std::mutex& queue_mutex() { return *queue_mutex_; }

 private:
  Context(std::unique_ptr<Instance> instance, Adapter adapter, DiskCache cache, VkDevice device);

  const std::unique_ptr<Instance> instance_;
  const Adapter adapter_;
  const DiskCache cache_;
  VkDevice device_;
  VkQueue queue_ = VK_NULL_HANDLE;
  bool is_borrowed_ = false;
  std::mutex own_mutex_;
  std::mutex* queue_mutex_ = &own_mutex_;
  Counters counters_;
  const std::shared_ptr<const void> allocation_token_ = std::make_shared<char>();
  std::unique_ptr<PipelineStore> pipelines_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_CONTEXT_H_

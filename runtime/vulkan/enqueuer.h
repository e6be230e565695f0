// Runs a plan on the caller's device tensors.

#ifndef WAVEKILN_RUNTIME_VULKAN_ENQUEUER_H_
#define WAVEKILN_RUNTIME_VULKAN_ENQUEUER_H_

#include <memory>

#include "wavekiln/graph/lru.h"
#include "wavekiln/runtime/vulkan/plan_objects.h"
#include "wavekiln/runtime/vulkan/work_queue.h"

namespace wavekiln::vulkan {

// Keeps the descriptor sets of the latest calls, for one thread at a time.
class Enqueuer {
 public:
  // Both must outlive it.
  Enqueuer(const Plan& plan, PlanObjects& objects) : plan_(plan), objects_(objects) {}

  // The work keeps `owner` until it is done.
  absl::Status Enqueue(const backend::DevicePorts& ports, WorkQueue& queue,
                       const std::shared_ptr<const void>& owner);

 private:
  // The memory's id and the offset, for each lent arena.
  using Key = std::map<int, std::pair<uint64_t, int64_t>>;

  absl::StatusOr<std::shared_ptr<const BoundPlan>> Bind(const backend::DevicePorts& ports);
  void RecordSmallInputs(const backend::DevicePorts& ports, const BoundPlan& bound,
                         VkCommandBuffer to) const;
  absl::Status RecordCopies(const backend::DevicePorts& ports, const BoundPlan& bound,
                            Work& work) const;

  const Plan& plan_;
  PlanObjects& objects_;
  Lru<Key, std::shared_ptr<const BoundPlan>> recent_{32};
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_ENQUEUER_H_

// Runs a plan on the caller's device tensors.

#ifndef WAVEKILN_RUNTIME_ENQUEUER_H_
#define WAVEKILN_RUNTIME_ENQUEUER_H_

#include <list>
#include <memory>

#include "wavekiln/runtime/device_tensor.h"
#include "wavekiln/runtime/loaded_plan.h"
#include "wavekiln/runtime/work_queue.h"

namespace wavekiln {

Placement PlacementOf(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs);

// Executable::Enqueue describes these.
struct Arguments {
  const DeviceTensorMap& inputs;
  const DeviceTensorMap& outputs;
  const TensorMap& small_inputs;

  absl::Status Check(const Plan& plan, const vulkan::Context& context) const;
};

// Keeps the descriptor sets of the latest calls, for one thread at a time.
class Enqueuer {
 public:
  // Both must outlive it.
  Enqueuer(const Plan& plan, LoadedPlan& loaded) : plan_(plan), loaded_(loaded) {}

  // The arguments have passed their check.
  absl::Status Record(const Arguments& arguments, Work& work);

 private:
  // The memory's id and the offset, for each lent arena.
  using Key = std::map<int, std::pair<uint64_t, int64_t>>;

  absl::StatusOr<std::shared_ptr<const BoundPlan>> Bind(const Arguments& arguments);

  const Plan& plan_;
  LoadedPlan& loaded_;
  std::list<std::pair<Key, std::shared_ptr<const BoundPlan>>> recent_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_ENQUEUER_H_

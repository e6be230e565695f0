// Runs a plan from host tensors to host tensors.

#ifndef WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_
#define WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_

#include <memory>
#include <string>
#include <vector>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/plan_objects.h"

namespace wavekiln::vulkan {

// Holds staging memory and recorded commands, for one thread at a time.
class HostRunner {
 public:
  // All three must outlive the result.
  static absl::StatusOr<std::unique_ptr<HostRunner>> Create(Context& context, const Plan& plan,
                                                            PlanObjects& objects);

  // The outputs are written only if all goes well.
  absl::Status Run(const backend::HostPorts& ports);
  absl::Status Replay() { return commands_->SubmitAndWait({compute_}); }
  absl::StatusOr<std::vector<double>> Profile();

 private:
  // Host memory on the way to or from a region of an arena.
  struct Transfer {
    std::string name;
    BufferSpan device;
    Buffer staging;
  };

  HostRunner(const Plan& plan, BoundPlan bound) : plan_(plan), bound_(std::move(bound)) {}
  absl::StatusOr<std::vector<Transfer>> Stage(Context& context,
                                              const std::vector<Plan::Port>& ports,
                                              Buffer::Memory memory) const;
  absl::Status Record();

  const Plan& plan_;
  const BoundPlan bound_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Transfer> checks_;
  std::unique_ptr<Commands> commands_;
  VkCommandBuffer upload_ = VK_NULL_HANDLE;
  VkCommandBuffer compute_ = VK_NULL_HANDLE;
  VkCommandBuffer download_ = VK_NULL_HANDLE;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_

// Runs a plan from host tensors to host tensors.

#ifndef WAVEKILN_RUNTIME_HOST_RUNNER_H_
#define WAVEKILN_RUNTIME_HOST_RUNNER_H_

#include <memory>
#include <string>
#include <vector>

#include "wavekiln/runtime/loaded_plan.h"
#include "wavekiln/runtime/vulkan/commands.h"

namespace wavekiln {

// Holds staging memory and recorded commands, for one thread at a time.
class HostRunner {
 public:
  // All three must outlive the result.
  static absl::StatusOr<std::unique_ptr<HostRunner>> Create(vulkan::Context& context,
                                                            const Plan& plan, LoadedPlan& loaded);

  // The inputs have passed the signature's check. Executable describes these.
  absl::Status Run(const TensorMap& inputs, TensorMap& outputs);
  absl::Status Replay() { return commands_->SubmitAndWait({compute_}); }
  absl::StatusOr<std::vector<double>> Profile();

 private:
  // Host memory on the way to or from a region of an arena.
  struct Transfer {
    std::string name;
    vulkan::BufferSpan device;
    vulkan::Buffer staging;
  };

  HostRunner(const Plan& plan, BoundPlan bound) : plan_(plan), bound_(std::move(bound)) {}
  absl::StatusOr<std::vector<Transfer>> Stage(vulkan::Context& context,
                                              const std::vector<Plan::Port>& ports,
                                              vulkan::Buffer::Memory memory) const;
  absl::Status Record();

  const Plan& plan_;
  const BoundPlan bound_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Transfer> checks_;
  std::unique_ptr<vulkan::Commands> commands_;
  VkCommandBuffer upload_ = VK_NULL_HANDLE;
  VkCommandBuffer compute_ = VK_NULL_HANDLE;
  VkCommandBuffer download_ = VK_NULL_HANDLE;
};

// The verdict of one of a plan's checks, from the bytes that it left.
absl::Status ReadCheck(const std::string& message, const vulkan::Buffer& staging);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_HOST_RUNNER_H_

// Runs a plan from host tensors to host tensors.

#ifndef WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_
#define WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/plan_objects.h"

namespace wavekiln::vulkan {

// Holds the memory of the ports and recorded commands, for one thread at a time.
class HostRunner {
 public:
  // All three must outlive the result.
  static absl::StatusOr<std::unique_ptr<HostRunner>> Create(Context& context, const Plan& plan,
                                                            PlanObjects& objects);

  // The outputs are written only if all goes well.
  absl::Status Run(const backend::HostPorts& ports);
  absl::Status Replay() { return commands_->SubmitAndWait(replay_); }
  absl::StatusOr<std::vector<double>> Profile();

 private:
  // Where the host finds a port: in the device's own memory, or else in a copy.
  struct Transfer {
    BufferSpan device;
    std::byte* host;
    std::optional<Buffer> staging = {};
  };

  HostRunner(Context& context, const Plan& plan) : context_(context), plan_(plan) {}
  absl::Status AllocatePorts(PlanObjects& objects);
  absl::StatusOr<std::vector<Transfer>> Stage(const std::vector<Plan::Port>& ports,
                                              Buffer::Memory memory) const;
  void RecordUploads(VkCommandBuffer to) const;
  void RecordDownloads(VkCommandBuffer to) const;
  absl::Status Record();

  Context& context_;
  const Plan& plan_;
  std::map<int, Buffer> arenas_;  // Those of the ports. No Enqueue uses them.
  std::optional<BoundPlan> bound_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Transfer> checks_;
  std::unique_ptr<Commands> commands_;
  std::vector<VkCommandBuffer> run_;  // One for each part.
  std::vector<VkCommandBuffer> replay_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_HOST_RUNNER_H_

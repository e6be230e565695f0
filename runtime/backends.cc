#include "wavekiln/runtime/backends.h"

#include "absl/strings/match.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/cpu/device.h"
#include "wavekiln/runtime/cpu/target.h"
#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/fuse/schedule.h"
#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/target.h"

namespace wavekiln {
namespace {

absl::StatusOr<std::vector<DeviceInfo>> WithCpu(std::vector<DeviceInfo> devices) {
  WK_ASSIGN_OR_RETURN(DeviceInfo cpu, cpu::Describe(static_cast<int>(devices.size())));
  devices.push_back(std::move(cpu));
  return devices;
}

}  // namespace

bool NamesCpu(const std::string& selector) {
  return absl::EqualsIgnoreCase(selector, cpu::kName) || selector == absl::StrCat(cpu::kUncounted);
}

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  WK_ASSIGN_OR_RETURN(const vulkan::Offer offer, vulkan::Offer::Find({}));
  if (offer.devices().empty()) return vulkan::NoDevice();
  return offer.devices();
}

absl::StatusOr<std::vector<DeviceInfo>> ListAllDevices() {
  WK_ASSIGN_OR_RETURN(const vulkan::Offer offer, vulkan::Offer::Find({}));
  return WithCpu(offer.devices());
}

absl::StatusOr<std::shared_ptr<backend::Device>> OpenBackend(const DeviceOptions& options) {
  if (NamesCpu(options.selector)) return cpu::Open(options, cpu::kUncounted);
  WK_ASSIGN_OR_RETURN(vulkan::Offer offer, vulkan::Offer::Find(options));
  // Whoever leaves the selector empty may go on to ask for Vulkan's handles.
  if (options.selector.empty() && offer.devices().empty()) return vulkan::NoDevice();
  WK_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, WithCpu(offer.devices()));
  WK_ASSIGN_OR_RETURN(const int chosen, ChooseDevice(devices, options.selector));
  if (devices[chosen].kind == DeviceKind::kCpu) return cpu::Open(options, chosen);
  return std::move(offer).Open(chosen, options);
}

absl::StatusOr<Plan> PlanProgram(const Program& program, const DeviceLimits& limits, bool fuse,
                                 const Placement& placement, Choices& choices) {
  if (limits.backend == Backend::kCpu)
    return Schedule(program, *cpu::MakeTarget(limits), fuse, placement);
  choices.SetSubject(program);
  return Schedule(program, *vulkan::MakeTarget(limits, choices), fuse, placement);
}

Choices::Recall RecallOf(const backend::Device& device) {
  return [&device](const std::string& question) { return device.Recall(question); };
}

}  // namespace wavekiln

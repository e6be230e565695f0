#include <algorithm>
#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {
namespace {

absl::StatusOr<std::vector<Device>> OpenWithWarnings(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(std::vector<Device> devices, OpenDevices(options));
  const auto is_cpu = [](const Device& device) { return device.info().kind == DeviceKind::kCpu; };
  if (options.threads > 0 && std::ranges::none_of(devices, is_cpu))
    Say("warning: --threads has no effect: it is for the device cpu");
  return devices;
}

void SayIfSoftware(const Device& device) {
  if (device.info().kind == DeviceKind::kSoftware)
    Say("running on " + device.info().name + ", a software device, not on a GPU");
}

}  // namespace

absl::StatusOr<Device> OpenDeviceToPlan(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(const std::vector<Device> devices, OpenWithWarnings(options));
  if (devices.size() > 1)
    Say("warning: only " + devices[0].info().name +
        " is used: several devices are for run, on files");
  return devices[0];
}

absl::StatusOr<Device> OpenDevice(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(Device device, OpenDeviceToPlan(options));
  SayIfSoftware(device);
  return device;
}

absl::StatusOr<std::vector<Device>> OpenDevicesToRun(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(std::vector<Device> devices, OpenWithWarnings(options));
  std::ranges::for_each(devices, SayIfSoftware);
  return devices;
}

void SayShares(const std::vector<Device>& devices, const std::vector<int64_t>& counts,
               const std::string& unit) {
  for (size_t i = 0; devices.size() > 1 && i < devices.size(); ++i)
    Say(absl::StrCat(unit, " on ", devices[i].info().name, ": ", counts[i]));
}

absl::Status PrintDevices() {
  WK_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, ListAllDevices());
  const int chosen = ChooseDevice(devices, DefaultSelector()).value_or(-1);
  for (const DeviceInfo& device : devices)
    std::cout << DescribeDevice(device, device.index == chosen);
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {

absl::StatusOr<Device> OpenDeviceToPlan(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(Device device, Device::Open(options));
  if (options.threads > 0 && device.info().kind != DeviceKind::kCpu)
    Say("warning: --threads has no effect: it is for the device cpu");
  return device;
}

absl::StatusOr<Device> OpenDevice(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(Device device, OpenDeviceToPlan(options));
  if (device.info().kind == DeviceKind::kSoftware)
    Say("running on " + device.info().name + ", a software device, not on a GPU");
  return device;
}

absl::Status PrintDevices() {
  WK_ASSIGN_OR_RETURN(const std::vector<DeviceInfo> devices, ListAllDevices());
  const int chosen = ChooseDevice(devices, DefaultSelector()).value_or(-1);
  for (const DeviceInfo& device : devices)
    std::cout << DescribeDevice(device, device.index == chosen);
  return absl::OkStatus();
}

}  // namespace wavekiln::cli

// Choosing and opening a device.
#ifndef WAVEKILN_RUNTIME_DEVICE_H_
#define WAVEKILN_RUNTIME_DEVICE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/device_info.h"

namespace wavekiln {

namespace backend {
class Device;
}

class ExecutableCache;

// The Vulkan devices that can run wavekiln: Vulkan 1.1, with a compute queue. Having none is an
// error.
absl::StatusOr<std::vector<DeviceInfo>> ListDevices();
// Those, if there are any, and last the device named "cpu".
absl::StatusOr<std::vector<DeviceInfo>> ListAllDevices();

// The position of the device that `selector` means: an index, or part of a name in either case, or
// if it is empty the best kind. "auto" means the best GPU, and else the CPU; "vulkan" means the
// best but for the CPU.
absl::StatusOr<int> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                 const std::string& selector);

// That of the program and of Python: WAVEKILN_DEVICE, or else "auto". But it is empty while
// WAVEKILN_LIMITS asks for a device.
std::string DefaultSelector();

// A cheap, shared handle that any thread may use. The device closes when the last handle and the
// last Executable, Stream and DeviceTensor are gone.
class Device {
 public:
  static absl::StatusOr<Device> Open(const DeviceOptions& options = {});

  const DeviceInfo& info() const;
  DeviceCounters counters() const;

  // As in DeviceOptions, for the jobs from now on. A Vulkan device has 1, and keeps it.
  int threads() const;
  absl::Status SetThreads(int threads) const;

  // Internal.
  explicit Device(std::shared_ptr<backend::Device> backend);
  backend::Device& backend() const { return *backend_; }
  ExecutableCache& executables() const { return *executables_; }

 private:
  std::shared_ptr<backend::Device> backend_;
  // Not part of the back end's device, which each of them keeps alive.
  std::shared_ptr<ExecutableCache> executables_;
};

// For a selector that may also be a list such as "0,1", or "all": the GPUs, best first, and the
// CPU. A software driver only takes the CPU's cores from it, so "all" has those just if there is no
// GPU.
absl::StatusOr<std::vector<Device>> OpenDevices(const DeviceOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_H_

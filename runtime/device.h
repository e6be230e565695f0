// Choosing and opening a Vulkan device.
#ifndef WAVEKILN_RUNTIME_DEVICE_H_
#define WAVEKILN_RUNTIME_DEVICE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/device_limits.h"

namespace wavekiln {

namespace vulkan {
class Context;
}

class ExecutableCache;

// In order of preference.
enum class DeviceKind { kDiscrete, kIntegrated, kVirtual, kOther, kSoftware };

struct DeviceInfo {
  int index = 0;
  std::string name;
  std::string driver;
  DeviceKind kind = DeviceKind::kOther;
  int64_t memory_bytes = 0;
  DeviceLimits limits;

  bool is_software() const { return kind == DeviceKind::kSoftware; }
};

// The devices that can run wavekiln: Vulkan 1.1, with a compute queue. Having none is an error.
absl::StatusOr<std::vector<DeviceInfo>> ListDevices();

// The position of the device that `selector` means: an index, or part of a name in either case, or
// if it is empty the best kind.
absl::StatusOr<int> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                 const std::string& selector);

struct DeviceOptions {
  std::string selector = {};  // As for ChooseDevice.
  // Turns on Vulkan's validation layer with its synchronization checks, so that a finding fails the
  // call that caused it, and fills outputs with NaN before each run. So does WAVEKILN_VALIDATE=1 in
  // the environment.
  bool validate = false;
  // Also told of each finding, on any thread, even while the device closes.
  std::function<void(const std::string&)> on_finding = {};
  // Where shaders, pipelines and VkFFT plans are kept. The default is wavekiln under
  // XDG_CACHE_HOME; empty means nowhere.
  std::optional<std::string> cache_folder = {};
};

// Totals since the device was opened.
struct DeviceCounters {
  int64_t allocations = 0;
  int64_t pipelines = 0;     // A VkFFT plan counts as one.
  int64_t compilations = 0;  // Pipelines whose code was not in the disk cache.
  bool operator==(const DeviceCounters&) const = default;
};

// A cheap, shared handle that any thread may use. The device closes when the last handle and the
// last Executable, Stream and DeviceTensor are gone.
class Device {
 public:
  static absl::StatusOr<Device> Open(const DeviceOptions& options = {});

  const DeviceInfo& info() const;
  DeviceCounters counters() const;

  // Internal.
  explicit Device(std::shared_ptr<vulkan::Context> context);
  const std::shared_ptr<vulkan::Context>& context() const { return context_; }
  ExecutableCache& executables() const { return *executables_; }

 private:
  std::shared_ptr<vulkan::Context> context_;
  // Not part of the context, which each of them keeps alive.
  std::shared_ptr<ExecutableCache> executables_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_H_

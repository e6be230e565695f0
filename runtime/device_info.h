// What a device is, and how to open one, as plain data.

#ifndef WAVEKILN_RUNTIME_DEVICE_INFO_H_
#define WAVEKILN_RUNTIME_DEVICE_INFO_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "wavekiln/runtime/device_limits.h"

namespace wavekiln {

// Vulkan's kinds in order of preference, and then the native CPU back end.
enum class DeviceKind { kDiscrete, kIntegrated, kVirtual, kOther, kSoftware, kCpu };

struct DeviceInfo {
  // A CPU that was opened by name has -1, which selects it too, since Vulkan was then not asked.
  int index = 0;
  std::string name;
  std::string driver;  // For the CPU, its instruction set.
  DeviceKind kind = DeviceKind::kOther;
  int64_t memory_bytes = 0;
  DeviceLimits limits;

  // Whether it is no GPU.
  bool is_software() const { return kind == DeviceKind::kSoftware || kind == DeviceKind::kCpu; }
};

struct DeviceOptions {
  // As for ChooseDevice, among all devices; but an empty one means the best Vulkan device, and is
  // an error if there is none. Most programs want "auto".
  std::string selector = {};
  // Fills outputs with NaN before each run. It also turns on Vulkan's validation layer with its
  // synchronization checks, so that a finding fails the call that caused it. So does
  // WAVEKILN_VALIDATE=1 in the environment.
  bool validate = false;
  // Also told of each finding, on any thread, even while the device closes.
  std::function<void(const std::string&)> on_finding = {};
  // Where shaders, pipelines and VkFFT plans are kept. The default is wavekiln under
  // XDG_CACHE_HOME; empty means nowhere.
  std::optional<std::string> cache_folder = {};
  // The most that work on one job on the CPU, the caller included. With 0, that is WAVEKILN_THREADS
  // or else the cores that the process may use. No result depends on it.
  int threads = 0;
};

// Totals since the device was opened. The CPU has no pipelines, and compiles nothing.
struct DeviceCounters {
  int64_t allocations = 0;
  int64_t pipelines = 0;     // A VkFFT plan counts as one.
  int64_t compilations = 0;  // Pipelines whose code was not in the disk cache.
  bool operator==(const DeviceCounters&) const = default;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_DEVICE_INFO_H_

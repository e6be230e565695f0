#include "wavekiln/runtime/device.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/backends.h"
#include "wavekiln/runtime/executable_cache.h"

namespace wavekiln {
namespace {

absl::string_view Environment(const char* name) {
  return absl::NullSafeStringView(std::getenv(name));
}

absl::StatusOr<std::vector<std::string>> SelectorsIn(const std::string& list) {
  const bool takes_all = absl::EqualsIgnoreCase(list, "all");
  if (!takes_all && !absl::StrContains(list, ',')) return std::vector{list};
  WK_ASSIGN_OR_RETURN(std::vector<DeviceInfo> devices, ListAllDevices());
  std::vector<std::string> indices;
  if (takes_all) {
    std::ranges::stable_sort(devices, {}, [](const DeviceInfo& device) {
      return std::pair(device.kind == DeviceKind::kSoftware, device.kind);
    });
    for (const DeviceInfo& device : devices) {
      if (device.kind != DeviceKind::kSoftware || devices[0].is_software())
        indices.push_back(absl::StrCat(device.index));
    }
    return indices;
  }
  // A name may have a comma of its own.
  if (ChooseDevice(devices, list).ok()) return std::vector{list};
  for (const absl::string_view part : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    WK_ASSIGN_OR_RETURN(const int index,
                        ChooseDevice(devices, absl::StrCat(absl::StripAsciiWhitespace(part))));
    if (std::ranges::count(indices, absl::StrCat(index)) > 0)
      return Invalid("'", list, "' names the device ", devices[index].name, " twice");
    indices.push_back(absl::StrCat(index));
  }
  return indices.empty() ? std::vector{list} : indices;
}

}  // namespace

absl::StatusOr<int> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                 const std::string& selector) {
  if (absl::EqualsIgnoreCase(selector, "auto")) {
    WK_ASSIGN_OR_RETURN(const int best, ChooseDevice(devices, ""));
    const auto cpu = std::ranges::find(devices, DeviceKind::kCpu, &DeviceInfo::kind);
    const bool takes_cpu = devices[best].is_software() && cpu != devices.end();
    return takes_cpu ? static_cast<int>(cpu - devices.begin()) : best;
  }
  const bool takes_any_vulkan = absl::EqualsIgnoreCase(selector, "vulkan");
  int index = 0;
  const bool by_index = absl::SimpleAtoi(selector, &index);
  std::optional<int> best;
  std::string choices;
  for (int i = 0; i < std::ssize(devices); ++i) {
    if ((by_index && i == index) || (devices[i].kind == DeviceKind::kCpu && NamesCpu(selector)))
      return i;
    // A number that cannot be an index, such as 4090, is part of a name.
    const bool matches = takes_any_vulkan
                             ? devices[i].kind != DeviceKind::kCpu
                             : (!by_index || index >= 100) &&
                                   absl::StrContains(absl::AsciiStrToLower(devices[i].name),
                                                     absl::AsciiStrToLower(selector));
    if (matches && (!best || devices[i].kind < devices[*best].kind)) best = i;
    absl::StrAppend(&choices, i > 0 ? "; " : "", i, ": ", devices[i].name);
  }
  if (best) return *best;
  return absl::NotFoundError(
      absl::StrCat("no device is '", selector, "'; the choices are ", choices));
}

std::string DefaultSelector() {
  if (std::string given(Environment("WAVEKILN_DEVICE")); !given.empty()) return given;
  return Environment("WAVEKILN_LIMITS").empty() ? "auto" : "";
}

absl::StatusOr<Device> Device::Open(const DeviceOptions& options) {
  DeviceOptions settled = options;
  settled.validate = options.validate || Environment("WAVEKILN_VALIDATE") == "1";
  WK_ASSIGN_OR_RETURN(auto backend, OpenBackend(settled));
  return Device(std::move(backend));
}

Device::Device(std::shared_ptr<backend::Device> backend)
    : backend_(std::move(backend)), executables_(std::make_shared<ExecutableCache>()) {}

const DeviceInfo& Device::info() const { return backend_->info(); }
DeviceCounters Device::counters() const { return backend_->counters(); }
int Device::threads() const { return backend_->threads(); }
absl::Status Device::SetThreads(int threads) const { return backend_->SetThreads(threads); }

absl::StatusOr<std::vector<Device>> OpenDevices(const DeviceOptions& options) {
  WK_ASSIGN_OR_RETURN(const std::vector<std::string> selectors, SelectorsIn(options.selector));
  std::vector<Device> devices;
  for (DeviceOptions each = options; const std::string& selector : selectors) {
    each.selector = selector;
    WK_ASSIGN_OR_RETURN(Device device, Device::Open(each));
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace wavekiln

#include "wavekiln/runtime/device.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/executable_cache.h"
#include "wavekiln/runtime/vulkan/context.h"

namespace wavekiln {
namespace {

std::vector<DeviceInfo> InfosOf(const std::vector<vulkan::Adapter>& adapters) {
  std::vector<DeviceInfo> devices;
  devices.reserve(adapters.size());
  for (const vulkan::Adapter& adapter : adapters) devices.push_back(adapter.info);
  return devices;
}

}  // namespace

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  WK_ASSIGN_OR_RETURN(const auto instance, vulkan::Instance::Create(false, nullptr));
  WK_ASSIGN_OR_RETURN(const auto adapters, vulkan::FindAdapters(instance->get()));
  return InfosOf(adapters);
}

absl::StatusOr<int> ChooseDevice(const std::vector<DeviceInfo>& devices,
                                 const std::string& selector) {
  int index = 0;
  const bool by_index = absl::SimpleAtoi(selector, &index);
  std::optional<int> best;
  std::string choices;
  for (int i = 0; i < std::ssize(devices); ++i) {
    if (by_index && i == index) return i;
    // A number that cannot be an index, such as 4090, is part of a name.
    const bool matches =
        (!by_index || index >= 100) &&
        absl::StrContains(absl::AsciiStrToLower(devices[i].name), absl::AsciiStrToLower(selector));
    if (matches && (!best || devices[i].kind < devices[*best].kind)) best = i;
    absl::StrAppend(&choices, i > 0 ? "; " : "", i, ": ", devices[i].name);
  }
  if (best) return *best;
  return absl::NotFoundError(
      absl::StrCat("no device is '", selector, "'; the choices are ", choices));
}

absl::StatusOr<Device> Device::Open(const DeviceOptions& options) {
  const char* variable = std::getenv("WAVEKILN_VALIDATE");
  const bool validate = options.validate || absl::NullSafeStringView(variable) == "1";
  WK_ASSIGN_OR_RETURN(auto instance, vulkan::Instance::Create(validate, options.on_finding));
  WK_ASSIGN_OR_RETURN(const auto adapters, vulkan::FindAdapters(instance->get()));
  WK_ASSIGN_OR_RETURN(const int chosen, ChooseDevice(InfosOf(adapters), options.selector));
  vulkan::DiskCache cache(options.cache_folder.value_or(vulkan::DiskCache::DefaultFolder()));
  WK_ASSIGN_OR_RETURN(auto context, vulkan::Context::Create(std::move(instance), adapters[chosen],
                                                            std::move(cache)));
  return Device(std::move(context));
}

Device::Device(std::shared_ptr<vulkan::Context> context)
    : context_(std::move(context)), executables_(std::make_shared<ExecutableCache>()) {}

const DeviceInfo& Device::info() const { return context_->adapter().info; }

DeviceCounters Device::counters() const {
  const vulkan::Context::Counters& counters = context_->counters();
  return {counters.allocations, counters.pipelines, counters.compilations};
}

}  // namespace wavekiln

#include "wavekiln/runtime/vulkan/driver/handle.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::Status Check(VkResult result, absl::string_view doing) {
  if (result == VK_SUCCESS) return absl::OkStatus();
  const std::string lead = absl::StrCat("Vulkan could not ", doing, ": ");
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return PastLimit(lead, "the host is out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return PastLimit(lead, "the device is out of memory; run fewer or shorter signals at a time");
    case VK_ERROR_TOO_MANY_OBJECTS:
      return PastLimit(lead, "the driver allows no more objects");
    case VK_ERROR_DEVICE_LOST:
      return absl::UnavailableError(lead + "the device was lost; open it again");
    default:
      return absl::UnknownError(absl::StrCat(lead, "VkResult ", static_cast<int>(result)));
  }
}

bool HasExtension(const std::vector<VkExtensionProperties>& extensions, absl::string_view name) {
  return std::any_of(extensions.begin(), extensions.end(),
                     [&](const VkExtensionProperties& e) { return name == e.extensionName; });
}

}  // namespace wavekiln::vulkan

// Ownership of Vulkan objects, and Vulkan's results as statuses.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_HANDLE_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_HANDLE_H_

#include <vulkan/vulkan.h>

#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace wavekiln::vulkan {

// `doing` finishes the sentence "Vulkan could not ...".
absl::Status Check(VkResult result, absl::string_view doing);

// An object that belongs to a VkDevice, which must outlive it.
template <typename T, void (*kDestroy)(VkDevice, T, const VkAllocationCallbacks*)>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept
      : device_(other.device_), object_(std::exchange(other.object_, {})) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() {
    if (object_ != T{}) kDestroy(device_, object_, nullptr);
  }

  // Takes over an object that was made some other way than by Create.
  Handle(VkDevice device, T object) : device_(device), object_(object) {}

  template <typename Info>
  absl::Status Create(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, T*),
                      VkDevice device, const Info& info, absl::string_view doing) {
    T object{};
    const VkResult result = create(device, &info, nullptr, &object);
    if (result == VK_SUCCESS) *this = Handle(device, object);
    return Check(result, doing);
  }

  T get() const { return object_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  T object_{};
};

// Vulkan's two calls for a list: one for the count, and one for the elements.
template <typename T, typename Function, typename... Arguments>
std::vector<T> Enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> elements(count);
  function(arguments..., &count, elements.data());
  elements.resize(count);
  return elements;
}

bool HasExtension(const std::vector<VkExtensionProperties>& extensions, absl::string_view name);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_HANDLE_H_

// The Vulkan instance, and the validation layer's findings.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_INSTANCE_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_INSTANCE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "wavekiln/runtime/vulkan/driver/handle.h"

namespace wavekiln::vulkan {

// Says that there is no device, and how to get one.
absl::Status NoDevice();

class Instance {
 public:
  using Listener = std::function<void(const std::string&)>;

  static constexpr uint32_t kVersion = VK_API_VERSION_1_2;

  static absl::StatusOr<std::unique_ptr<Instance>> Create(bool validate, Listener listener);
  // The caller's, which is neither listened to nor destroyed.
  static std::unique_ptr<Instance> Borrow(VkInstance borrowed);

  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance get() const { return instance_; }
  bool validates() const { return messenger_ != VK_NULL_HANDLE; }

  // From now on, a binding or a workgroup's memory that is too large for the device is no finding.
  void AllowExcess() { allows_excess_ = true; }
  // The first finding since the last call, as an error.
  absl::Status TakeFindings();

 private:
  explicit Instance(Listener listener) : listener_(std::move(listener)) {}

  absl::Status Listen();
  void Report(const std::string& finding);

  const Listener listener_;
  VkInstance instance_ = VK_NULL_HANDLE;
  bool is_borrowed_ = false;
  bool allows_excess_ = false;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  absl::Status findings_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_INSTANCE_H_

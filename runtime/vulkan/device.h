// The Vulkan back end, as the runtime sees it.

#ifndef WAVEKILN_RUNTIME_VULKAN_DEVICE_H_
#define WAVEKILN_RUNTIME_VULKAN_DEVICE_H_

#include <memory>
#include <vector>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/vulkan/driver/context.h"

namespace wavekiln::vulkan {

// The devices of one instance. It has none where Vulkan has no loader or no driver.
class Offer {
 public:
  static absl::StatusOr<Offer> Find(const DeviceOptions& options);

  std::vector<DeviceInfo> devices() const;
  absl::StatusOr<std::shared_ptr<backend::Device>> Open(int index, const DeviceOptions& options) &&;

 private:
  std::unique_ptr<Instance> instance_;
  std::vector<Adapter> adapters_;
};

std::shared_ptr<backend::Device> DeviceOf(std::shared_ptr<Context> context);
// Null for a device of another back end.
Context* ContextOf(const backend::Device& device);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DEVICE_H_

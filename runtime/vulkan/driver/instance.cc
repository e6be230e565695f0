#include "wavekiln/runtime/vulkan/driver/instance.h"

#include "absl/strings/match.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

}  // namespace

absl::Status NoDevice() {
  return absl::NotFoundError(
      "no Vulkan device was found: install the Vulkan driver for your GPU, or Mesa's software "
      "driver (on Debian, the package mesa-vulkan-drivers). Vulkan 1.1 or later is needed. "
      "The selectors 'auto' and 'cpu' need no Vulkan");
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Create(bool validate, Listener listener) {
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  application.pEngineName = "wavekiln";
  application.apiVersion = kVersion;
  VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  info.pApplicationInfo = &application;

  std::vector<const char*> extensions;
  if (HasExtension(
          Enumerate<VkExtensionProperties>(vkEnumerateInstanceExtensionProperties, nullptr),
          VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT features{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT};
  features.enabledValidationFeatureCount = 1;
  features.pEnabledValidationFeatures = &synchronization;
  if (validate) {
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &kValidationLayer;
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

  VkInstance created = VK_NULL_HANDLE;
  const VkResult result = vkCreateInstance(&info, nullptr, &created);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED)
    return NoDevice();
  if (result == VK_ERROR_LAYER_NOT_PRESENT) {
    return absl::NotFoundError(
        "validation was asked for, but Vulkan's validation layer is not installed (on Debian, the "
        "package vulkan-validationlayers)");
  }
  WK_RETURN_IF_ERROR(Check(result, "start"));
  std::unique_ptr<Instance> instance(new Instance(std::move(listener)));
  instance->instance_ = created;
  if (validate) WK_RETURN_IF_ERROR(instance->Listen());
  return instance;
}

std::unique_ptr<Instance> Instance::Borrow(VkInstance borrowed) {
  std::unique_ptr<Instance> instance(new Instance(nullptr));
  instance->instance_ = borrowed;
  instance->is_borrowed_ = true;
  return instance;
}

absl::Status Instance::Listen() {
  VkDebugUtilsMessengerCreateInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT};
  info.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
  info.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
  info.pUserData = this;
  info.pfnUserCallback = [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
    static_cast<Instance*>(self)->Report(data->pMessage);
    return VkBool32{VK_FALSE};
  };
  const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(instance_, "vkCreateDebugUtilsMessengerEXT"));
  return Check(create(instance_, &info, nullptr, &messenger_), "report validation");
}

Instance::~Instance() {
  if (messenger_ != VK_NULL_HANDLE) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
        instance_, "vkDestroyDebugUtilsMessengerEXT"))(instance_, messenger_, nullptr);
  }
  if (!is_borrowed_) vkDestroyInstance(instance_, nullptr);
}

void Instance::Report(const std::string& finding) {
  for (const char* limit : {"maxStorageBufferRange", "maxComputeSharedMemorySize"}) {
    if (allows_excess_ && absl::StrContains(finding, limit)) return;
  }
  if (listener_) listener_(finding);
  const std::lock_guard lock(mutex_);
  findings_.Update(Bug("Vulkan's validation layer says: ", finding));
}

absl::Status Instance::TakeFindings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(findings_, absl::OkStatus());
}

}  // namespace wavekiln::vulkan

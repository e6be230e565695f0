// An application that owns its Vulkan device, buffer and command buffer, and has wavekiln record a
// spectrum into them.

#include <cmath>
#include <iostream>
#include <numbers>

#include "must.h"
#include "wavekiln/runtime/interop.h"
#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;

namespace {

constexpr int64_t kSamples = 256;
constexpr int64_t kBins = kSamples / 2 + 1;

void Check(VkResult result) {
  if (result < 0) Must(absl::UnknownError("VkResult " + std::to_string(result)));
}

// Ordinary Vulkan, with nothing of wavekiln's but the struct that holds the handles.
struct Application {
  Application() {
    OpenDevice();
    MakeBuffer();
    const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                            .queueFamilyIndex = gpu.queue_family};
    Check(vkCreateCommandPool(gpu.device, &pool_info, nullptr, &pool));
    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool,
                                           .commandBufferCount = 1};
    Check(vkAllocateCommandBuffers(gpu.device, &info, &commands));
  }

  ~Application() {
    vkDestroyCommandPool(gpu.device, pool, nullptr);
    vkDestroyBuffer(gpu.device, buffer, nullptr);
    vkFreeMemory(gpu.device, memory, nullptr);
    vkDestroyDevice(gpu.device, nullptr);
    vkDestroyInstance(gpu.instance, nullptr);
  }

  void OpenDevice() {
    const VkApplicationInfo about{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                  .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &about};
    Check(vkCreateInstance(&instance, nullptr, &gpu.instance));
    uint32_t count = 1;
    Check(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical_device));
    if (count == 0) Must(absl::NotFoundError("no Vulkan device"));

    std::vector<VkQueueFamilyProperties> families(count = 16);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical_device, &count, families.data());
    while ((families.at(gpu.queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0)
      ++gpu.queue_family;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = gpu.queue_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                    .queueCreateInfoCount = 1,
                                    .pQueueCreateInfos = &queue};
    Check(vkCreateDevice(gpu.physical_device, &device, nullptr, &gpu.device));
    vkGetDeviceQueue(gpu.device, gpu.queue_family, 0, &gpu.queue);
  }

  void MakeBuffer() {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = 4 * (kSamples + kBins),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    Check(vkCreateBuffer(gpu.device, &info, nullptr, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu.device, buffer, &needs);
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(gpu.physical_device, &types);
    uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
      ++type;
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                          needs.size, type};
    Check(vkAllocateMemory(gpu.device, &allocation, nullptr, &memory));
    Check(vkBindBufferMemory(gpu.device, buffer, memory, 0));
    Check(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  }

  wk::ExternalDevice gpu;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  void* mapped = nullptr;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
};

}  // namespace

int main() {
  const Application app;  // First, so that it outlives all of wavekiln's objects.
  const wk::Device device = Must(wk::AdoptDevice(app.gpu));
  const wk::DeviceTensor signal = Must(
      wk::WrapBuffer(device, {app.buffer, 0, 4 * kSamples}, {wk::DType::kFloat32, {kSamples}}));
  const wk::DeviceTensor spectrum = Must(wk::WrapBuffer(
      device, {app.buffer, 4 * kSamples, 4 * kBins}, {wk::DType::kFloat32, {kBins}}));

  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  Check(vkBeginCommandBuffer(app.commands, &begin));
  wk::Recording recording(device, app.commands);
  Must(wk::Compute(recording.stream(), signal, spectrum,
                   [](wk::Operand x) { return wk::Abs(wk::Rfft(x)); }));
  Check(vkEndCommandBuffer(app.commands));

  auto* floats = static_cast<float*>(app.mapped);
  for (const int bin : {5, 40}) {
    for (int n = 0; n < kSamples; ++n)
      floats[n] = static_cast<float>(std::cos(2 * std::numbers::pi * bin * n / kSamples));
    const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                              .commandBufferCount = 1,
                              .pCommandBuffers = &app.commands};
    Check(vkQueueSubmit(app.gpu.queue, 1, &submit, VK_NULL_HANDLE));
    Check(vkQueueWaitIdle(app.gpu.queue));
    Must(recording.Complete());
    std::cout << "bin " << bin << " is " << floats[kSamples + bin] << "\n";
    if (std::abs(floats[kSamples + bin] - 128) > 1e-3) return 1;
  }
  return 0;
}

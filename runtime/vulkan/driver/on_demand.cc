// Stands in for Vulkan's loader, and opens the real one when it is first needed. So a program that
// links this starts where there is none, and finds no Vulkan device there.

#include <tuple>

#include "wavekiln/graph/system.h"

#pragma GCC visibility push(hidden)
#include <vulkan/vulkan.h>
#pragma GCC visibility pop

namespace {

// Null, if there is no loader.
template <typename Function>
Function* FromLoader(const char* name) {
  static void* const loader = wavekiln::os::OpenLibrary("vulkan", "1");
  return loader != nullptr ? reinterpret_cast<Function*>(wavekiln::os::FindSymbol(loader, name))
                           : nullptr;
}

template <typename Function>
struct Signature;
template <typename R, typename... Parameters>
struct Signature<R(Parameters...)> {
  using Result = R;
  template <size_t i>
  using Parameter = std::tuple_element_t<i, std::tuple<Parameters...>>;
};

}  // namespace

#define WK_EACH_1(M, f) M(f, 0)
#define WK_EACH_2(M, f) WK_EACH_1(M, f), M(f, 1)
#define WK_EACH_3(M, f) WK_EACH_2(M, f), M(f, 2)
#define WK_EACH_4(M, f) WK_EACH_3(M, f), M(f, 3)
#define WK_EACH_5(M, f) WK_EACH_4(M, f), M(f, 4)
#define WK_EACH_6(M, f) WK_EACH_5(M, f), M(f, 5)
#define WK_EACH_7(M, f) WK_EACH_6(M, f), M(f, 6)
#define WK_EACH_8(M, f) WK_EACH_7(M, f), M(f, 7)
#define WK_EACH_9(M, f) WK_EACH_8(M, f), M(f, 8)
#define WK_EACH_10(M, f) WK_EACH_9(M, f), M(f, 9)
#define WK_PARAMETER(f, i) Signature<decltype(f)>::Parameter<i> a##i
#define WK_ARGUMENT(f, i) a##i
#define WK_FORWARD(f, count)                                           \
  Signature<decltype(f)>::Result f(WK_EACH_##count(WK_PARAMETER, f)) { \
    static auto* const real = FromLoader<decltype(f)>(#f);             \
    return real(WK_EACH_##count(WK_ARGUMENT, f));                      \
  }

// Only these two can be called with no instance.
VkResult vkEnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                                VkExtensionProperties* properties) {
  if (auto* real = FromLoader<decltype(vkEnumerateInstanceExtensionProperties)>(__func__))
    return real(layer, count, properties);
  *count = 0;
  return VK_SUCCESS;
}

VkResult vkCreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                          VkInstance* instance) {
  auto* real = FromLoader<decltype(vkCreateInstance)>(__func__);
  return real != nullptr ? real(info, allocator, instance) : VK_ERROR_INCOMPATIBLE_DRIVER;
}

WK_FORWARD(vkAllocateCommandBuffers, 3)
WK_FORWARD(vkAllocateDescriptorSets, 3)
WK_FORWARD(vkAllocateMemory, 4)
WK_FORWARD(vkBeginCommandBuffer, 2)
WK_FORWARD(vkBindBufferMemory, 4)
WK_FORWARD(vkCmdBindDescriptorSets, 8)
WK_FORWARD(vkCmdBindPipeline, 3)
WK_FORWARD(vkCmdCopyBuffer, 5)
WK_FORWARD(vkCmdDispatch, 4)
WK_FORWARD(vkCmdFillBuffer, 5)
WK_FORWARD(vkCmdPipelineBarrier, 10)
WK_FORWARD(vkCmdPushConstants, 6)
WK_FORWARD(vkCmdResetQueryPool, 4)
WK_FORWARD(vkCmdUpdateBuffer, 5)
WK_FORWARD(vkCmdWriteTimestamp, 4)
WK_FORWARD(vkCreateBuffer, 4)
WK_FORWARD(vkCreateCommandPool, 4)
WK_FORWARD(vkCreateComputePipelines, 6)
WK_FORWARD(vkCreateDescriptorPool, 4)
WK_FORWARD(vkCreateDescriptorSetLayout, 4)
WK_FORWARD(vkCreateDevice, 4)
WK_FORWARD(vkCreateFence, 4)
WK_FORWARD(vkCreatePipelineCache, 4)
WK_FORWARD(vkCreatePipelineLayout, 4)
WK_FORWARD(vkCreateQueryPool, 4)
WK_FORWARD(vkCreateShaderModule, 4)
WK_FORWARD(vkDestroyBuffer, 3)
WK_FORWARD(vkDestroyCommandPool, 3)
WK_FORWARD(vkDestroyDescriptorPool, 3)
WK_FORWARD(vkDestroyDescriptorSetLayout, 3)
WK_FORWARD(vkDestroyDevice, 2)
WK_FORWARD(vkDestroyFence, 3)
WK_FORWARD(vkDestroyInstance, 2)
WK_FORWARD(vkDestroyPipeline, 3)
WK_FORWARD(vkDestroyPipelineCache, 3)
WK_FORWARD(vkDestroyPipelineLayout, 3)
WK_FORWARD(vkDestroyQueryPool, 3)
WK_FORWARD(vkDestroyShaderModule, 3)
WK_FORWARD(vkEndCommandBuffer, 1)
WK_FORWARD(vkEnumerateDeviceExtensionProperties, 4)
WK_FORWARD(vkEnumeratePhysicalDevices, 3)
WK_FORWARD(vkFreeCommandBuffers, 4)
WK_FORWARD(vkFreeMemory, 3)
WK_FORWARD(vkGetBufferMemoryRequirements, 3)
WK_FORWARD(vkGetDeviceQueue, 4)
WK_FORWARD(vkGetFenceStatus, 2)
WK_FORWARD(vkGetInstanceProcAddr, 2)
WK_FORWARD(vkGetPhysicalDeviceFeatures2, 2)
WK_FORWARD(vkGetPhysicalDeviceMemoryProperties, 2)
WK_FORWARD(vkGetPhysicalDeviceProperties, 2)
WK_FORWARD(vkGetPhysicalDeviceProperties2, 2)
WK_FORWARD(vkGetPhysicalDeviceQueueFamilyProperties, 3)
WK_FORWARD(vkGetPipelineCacheData, 4)
WK_FORWARD(vkGetQueryPoolResults, 8)
WK_FORWARD(vkMapMemory, 6)
WK_FORWARD(vkQueueSubmit, 4)
WK_FORWARD(vkQueueWaitIdle, 1)
WK_FORWARD(vkResetFences, 3)
WK_FORWARD(vkUnmapMemory, 2)
WK_FORWARD(vkUpdateDescriptorSets, 5)
WK_FORWARD(vkWaitForFences, 5)

#include "wavekiln/tests/runtime/faulty_vulkan.h"

#include <dlfcn.h>

namespace wavekiln {
namespace {

thread_local Fault* current_fault = nullptr;

template <typename... Args>
VkResult CallLoader(const char* name, Args... args) {
  return reinterpret_cast<VkResult (*)(Args...)>(dlsym(RTLD_NEXT, name))(args...);
}

bool Strikes(Fault::Kind kind, const char* name) {
  return current_fault != nullptr && current_fault->Strikes(kind, name);
}

template <typename... Args>
VkResult Allocating(const char* name, Args... args) {
  return Strikes(Fault::Kind::kMemory, name) ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                             : CallLoader(name, args...);
}

// The work of a lost device is over, so this does wait.
template <typename... Args>
VkResult Waiting(const char* name, Args... args) {
  const VkResult result = CallLoader(name, args...);
  return Strikes(Fault::Kind::kLoss, name) ? VK_ERROR_DEVICE_LOST : result;
}

}  // namespace

Fault::Fault(Kind kind, int turn) : kind_(kind), turn_(turn) { current_fault = this; }
Fault::~Fault() { current_fault = nullptr; }

bool Fault::Strikes(Kind kind, const char* function) {
  if (kind != kind_) return false;
  if (turn_-- != 0) return kind == Kind::kLoss && !struck_.empty();
  struck_ = function;
  return true;
}

}  // namespace wavekiln

#define WK_CREATES(function, Parent, Info, Object)                                           \
  VkResult function(Parent parent, const Info* info, const VkAllocationCallbacks* allocator, \
                    Object* object) {                                                        \
    return wavekiln::Allocating(#function, parent, info, allocator, object);                 \
  }
#define WK_CREATES_ON_DEVICE(Name) \
  WK_CREATES(vkCreate##Name, VkDevice, Vk##Name##CreateInfo, Vk##Name)

extern "C" {

WK_CREATES(vkCreateDevice, VkPhysicalDevice, VkDeviceCreateInfo, VkDevice)
WK_CREATES(vkAllocateMemory, VkDevice, VkMemoryAllocateInfo, VkDeviceMemory)
WK_CREATES_ON_DEVICE(Buffer)
WK_CREATES_ON_DEVICE(CommandPool)
WK_CREATES_ON_DEVICE(DescriptorPool)
WK_CREATES_ON_DEVICE(DescriptorSetLayout)
WK_CREATES_ON_DEVICE(Fence)
WK_CREATES_ON_DEVICE(PipelineCache)
WK_CREATES_ON_DEVICE(PipelineLayout)
WK_CREATES_ON_DEVICE(QueryPool)
WK_CREATES_ON_DEVICE(ShaderModule)

VkResult vkCreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                          VkInstance* instance) {
  return wavekiln::Allocating(__func__, info, allocator, instance);
}
VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo* infos,
                                  const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  return wavekiln::Allocating(__func__, device, cache, count, infos, allocator, pipelines);
}
VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo* info,
                                  VkCommandBuffer* buffers) {
  return wavekiln::Allocating(__func__, device, info, buffers);
}
VkResult vkAllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo* info,
                                  VkDescriptorSet* sets) {
  return wavekiln::Allocating(__func__, device, info, sets);
}
VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
  return wavekiln::Allocating(__func__, device, buffer, memory, offset);
}
VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                     VkMemoryMapFlags flags, void** data) {
  return wavekiln::Allocating(__func__, device, memory, offset, size, flags, data);
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
  if (!wavekiln::Strikes(wavekiln::Fault::Kind::kLoss, __func__))
    return wavekiln::CallLoader(__func__, queue, count, submits, fence);
  wavekiln::CallLoader("vkQueueWaitIdle", queue);
  return VK_ERROR_DEVICE_LOST;
}
VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                         uint64_t timeout) {
  return wavekiln::Waiting(__func__, device, count, fences, all, timeout);
}
VkResult vkQueueWaitIdle(VkQueue queue) { return wavekiln::Waiting(__func__, queue); }

}  // extern "C"

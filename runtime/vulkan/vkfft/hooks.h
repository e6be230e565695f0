// Sends VkFFT's calls of Vulkan to Capture and Ledger, and mends its shaders. Include it just
// before VkFFT.

#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_HOOKS_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_HOOKS_H_

#include <glslang/Include/glslang_c_interface.h>

#include <string>

#include "wavekiln/runtime/vulkan/vkfft/capture.h"
#include "wavekiln/runtime/vulkan/vkfft/ledger.h"

namespace wavekiln::vulkan {

// VkFFT gives the arrays in its buffers a length. If a shared array has the same one, glslang 12
// gives both one type, with a stride, which Vulkan forbids for shared memory. So the lengths go.
inline glslang_shader_t* CreateWithOpenArrays(const glslang_input_t* input) {
  // glslang reads both after this has returned.
  thread_local std::string code;
  thread_local glslang_input_t changed;
  code = input->code;
  for (size_t at = 0; (at = code.find(") buffer ", at)) != std::string::npos;) {
    at = code.find('[', at) + 1;
    code.erase(at, code.find(']', at) - at);
  }
  changed = *input;
  changed.code = code.c_str();
  return glslang_shader_create(&changed);
}

}  // namespace wavekiln::vulkan

#define glslang_shader_create(input) wavekiln::vulkan::CreateWithOpenArrays(input)

#define vkGetPhysicalDeviceProperties wavekiln::vulkan::Capture::GetProperties
#define vkUpdateDescriptorSets wavekiln::vulkan::Capture::UpdateDescriptorSets
#define vkCmdBindPipeline wavekiln::vulkan::Capture::BindPipeline
#define vkCmdBindDescriptorSets wavekiln::vulkan::Capture::BindDescriptorSets
#define vkCmdPushConstants wavekiln::vulkan::Capture::PushConstants
#define vkCmdDispatch wavekiln::vulkan::Capture::Dispatch
#define vkCmdPipelineBarrier wavekiln::vulkan::Capture::PipelineBarrier

// A macro does not expand within itself, so these get the real functions.
#define WK_MAKES(create, destroy, ...) \
  wavekiln::vulkan::Ledger::Create<destroy>(create, __VA_ARGS__)
#define WK_ENDS(destroy) wavekiln::vulkan::Ledger::Destroy<destroy>
#define WK_NOTES(call) wavekiln::vulkan::Ledger::Note(call)

#define malloc(size) wavekiln::vulkan::Ledger::Allocated(malloc(size))
#define calloc(count, size) wavekiln::vulkan::Ledger::Allocated(calloc(count, size))
#define realloc(block, size) \
  wavekiln::vulkan::Ledger::Allocated(realloc(wavekiln::vulkan::Ledger::Released(block), size))
#define free(block) free(wavekiln::vulkan::Ledger::Released(block))

#define vkAllocateMemory wavekiln::vulkan::Ledger::AllocateMemory
#define vkFreeMemory(...) WK_ENDS(vkFreeMemory)(__VA_ARGS__)
#define vkCreateComputePipelines(...) \
  WK_MAKES(vkCreateComputePipelines, vkDestroyPipeline, __VA_ARGS__)
#define vkDestroyPipeline(...) WK_ENDS(vkDestroyPipeline)(__VA_ARGS__)
#define vkCreateBuffer(...) WK_MAKES(vkCreateBuffer, vkDestroyBuffer, __VA_ARGS__)
#define vkDestroyBuffer(...) WK_ENDS(vkDestroyBuffer)(__VA_ARGS__)
#define vkCreateDescriptorPool(...) \
  WK_MAKES(vkCreateDescriptorPool, vkDestroyDescriptorPool, __VA_ARGS__)
#define vkDestroyDescriptorPool(...) WK_ENDS(vkDestroyDescriptorPool)(__VA_ARGS__)
#define vkCreateDescriptorSetLayout(...) \
  WK_MAKES(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout, __VA_ARGS__)
#define vkDestroyDescriptorSetLayout(...) WK_ENDS(vkDestroyDescriptorSetLayout)(__VA_ARGS__)
#define vkCreatePipelineLayout(...) \
  WK_MAKES(vkCreatePipelineLayout, vkDestroyPipelineLayout, __VA_ARGS__)
#define vkDestroyPipelineLayout(...) WK_ENDS(vkDestroyPipelineLayout)(__VA_ARGS__)
#define vkCreateShaderModule(...) WK_MAKES(vkCreateShaderModule, vkDestroyShaderModule, __VA_ARGS__)
#define vkDestroyShaderModule(...) WK_ENDS(vkDestroyShaderModule)(__VA_ARGS__)

#define vkAllocateCommandBuffers(...) WK_NOTES(vkAllocateCommandBuffers(__VA_ARGS__))
#define vkAllocateDescriptorSets(...) WK_NOTES(vkAllocateDescriptorSets(__VA_ARGS__))
#define vkBeginCommandBuffer(...) WK_NOTES(vkBeginCommandBuffer(__VA_ARGS__))
#define vkBindBufferMemory(...) WK_NOTES(vkBindBufferMemory(__VA_ARGS__))
#define vkEndCommandBuffer(...) WK_NOTES(vkEndCommandBuffer(__VA_ARGS__))
#define vkMapMemory(...) WK_NOTES(vkMapMemory(__VA_ARGS__))
#define vkQueueSubmit(...) WK_NOTES(vkQueueSubmit(__VA_ARGS__))
#define vkResetFences(...) WK_NOTES(vkResetFences(__VA_ARGS__))
#define vkWaitForFences(...) WK_NOTES(vkWaitForFences(__VA_ARGS__))

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_HOOKS_H_

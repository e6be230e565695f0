#include "wavekiln/runtime/vulkan/pipeline.h"

#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/glslang.h"

namespace wavekiln::vulkan {
namespace {

constexpr absl::string_view kDoing = "make a pipeline";

absl::StatusOr<std::string> Spirv(Context& context, const std::string& glsl) {
  const std::string key = absl::StrCat("spirv ", GlslangVersion(), "\n", glsl);
  if (std::optional<std::string> kept = context.cache().Find(key)) return *std::move(kept);
  ++context.counters().compilations;
  WK_ASSIGN_OR_RETURN(std::string spirv, CompileGlsl(glsl));
  context.cache().Keep(key, spirv);
  return spirv;
}

std::optional<std::string> Contents(VkDevice device, VkPipelineCache cache) {
  size_t size = 0;
  if (vkGetPipelineCacheData(device, cache, &size, nullptr) != VK_SUCCESS) return std::nullopt;
  std::string data(size, '\0');
  if (vkGetPipelineCacheData(device, cache, &size, data.data()) != VK_SUCCESS) return std::nullopt;
  data.resize(size);
  return data;
}

}  // namespace

absl::StatusOr<Pipeline> Pipeline::Create(Context& context, const std::string& glsl,
                                          uint32_t buffers) {
  WK_ASSIGN_OR_RETURN(const std::string spirv, Spirv(context, glsl));
  Pipeline pipeline(context.device());
  WK_RETURN_IF_ERROR(pipeline.CreateLayouts(buffers));
  WK_RETURN_IF_ERROR(pipeline.CreatePipeline(context, spirv));
  ++context.counters().pipelines;
  return pipeline;
}

absl::Status Pipeline::CreateLayouts(uint32_t buffers) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(buffers);
  for (uint32_t i = 0; i < buffers; ++i) {
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
  }
  VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
  set.bindingCount = buffers;
  set.pBindings = bindings.data();
  WK_RETURN_IF_ERROR(set_layout_.Create(vkCreateDescriptorSetLayout, device_, set, kDoing));

  VkDescriptorSetLayout set_layout = set_layout_.get();
  VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  layout.setLayoutCount = 1;
  layout.pSetLayouts = &set_layout;
  return layout_.Create(vkCreatePipelineLayout, device_, layout, kDoing);
}

absl::Status Pipeline::CreatePipeline(const Context& context, const std::string& spirv) {
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  code.codeSize = spirv.size();
  code.pCode = words.data();
  Handle<VkShaderModule, vkDestroyShaderModule> shader;
  WK_RETURN_IF_ERROR(shader.Create(vkCreateShaderModule, device_, code, kDoing));

  const std::string key = absl::StrCat("pipeline ", context.adapter().identity, "\n", spirv);
  const std::optional<std::string> kept = context.cache().Find(key);
  VkPipelineCacheCreateInfo initial{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  if (kept) {
    initial.initialDataSize = kept->size();
    initial.pInitialData = kept->data();
  }
  Handle<VkPipelineCache, vkDestroyPipelineCache> cache;
  WK_RETURN_IF_ERROR(cache.Create(vkCreatePipelineCache, device_, initial, kDoing));

  VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
  info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                nullptr,
                0,
                VK_SHADER_STAGE_COMPUTE_BIT,
                shader.get(),
                "main",
                nullptr};
  info.layout = layout_.get();
  VkPipeline pipeline = VK_NULL_HANDLE;
  WK_RETURN_IF_ERROR(
      Check(vkCreateComputePipelines(device_, cache.get(), 1, &info, nullptr, &pipeline), kDoing));
  pipeline_ = {device_, pipeline};
  if (const auto data = kept ? std::nullopt : Contents(device_, cache.get()))
    context.cache().Keep(key, *data);
  return absl::OkStatus();
}

absl::StatusOr<BoundPipeline> Pipeline::Bind(const std::vector<BufferSpan>& buffers) const {
  constexpr absl::string_view kBinding = "bind buffers";
  BoundPipeline bound;
  bound.pipeline_ = pipeline_.get();
  bound.layout_ = layout_.get();
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  static_cast<uint32_t>(buffers.size())};
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
  WK_RETURN_IF_ERROR(bound.pool_.Create(vkCreateDescriptorPool, device_, pool, kBinding));
  VkDescriptorSetLayout set_layout = set_layout_.get();
  const VkDescriptorSetAllocateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                        bound.pool_.get(), 1, &set_layout};
  WK_RETURN_IF_ERROR(Check(vkAllocateDescriptorSets(device_, &set, &bound.set_), kBinding));

  for (uint32_t i = 0; i < buffers.size(); ++i) {
    VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET};
    write.dstSet = bound.set_;
    write.dstBinding = i;
    write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    write.pBufferInfo = &buffers[i];
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }
  return bound;
}

void BoundPipeline::Dispatch(VkCommandBuffer to, uint32_t groups_x, uint32_t groups_y) const {
  vkCmdBindPipeline(to, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
  vkCmdBindDescriptorSets(to, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
  vkCmdDispatch(to, groups_x, groups_y, 1);
}

}  // namespace wavekiln::vulkan

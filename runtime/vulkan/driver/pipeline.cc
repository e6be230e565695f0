#include "wavekiln/runtime/vulkan/driver/pipeline.h"

#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/glslang.h"

namespace wavekiln::vulkan {
namespace {

constexpr absl::string_view kMakingPipeline = "make a pipeline";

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
  Pipeline pipeline(context.device(), buffers);
  WK_RETURN_IF_ERROR(pipeline.CreateLayouts());
  WK_RETURN_IF_ERROR(pipeline.CreatePipeline(context, spirv));
  ++context.counters().pipelines;
  return pipeline;
}

absl::Status Pipeline::CreateLayouts() {
  WK_ASSIGN_OR_RETURN(set_layout_, CreateSetLayout(device_, buffers_));
  VkDescriptorSetLayout set_layout = set_layout_.get();
  VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  layout.setLayoutCount = 1;
  layout.pSetLayouts = &set_layout;
  return layout_.Create(vkCreatePipelineLayout, device_, layout, kMakingPipeline);
}

absl::Status Pipeline::CreatePipeline(const Context& context, const std::string& spirv) {
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  code.codeSize = spirv.size();
  code.pCode = words.data();
  Handle<VkShaderModule, vkDestroyShaderModule> shader;
  WK_RETURN_IF_ERROR(shader.Create(vkCreateShaderModule, device_, code, kMakingPipeline));

  const std::string key = absl::StrCat("pipeline ", context.adapter().identity, "\n", spirv);
  const std::optional<std::string> kept = context.cache().Find(key);
  VkPipelineCacheCreateInfo initial{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  if (kept) {
    initial.initialDataSize = kept->size();
    initial.pInitialData = kept->data();
  }
  Handle<VkPipelineCache, vkDestroyPipelineCache> cache;
  WK_RETURN_IF_ERROR(cache.Create(vkCreatePipelineCache, device_, initial, kMakingPipeline));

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
      Check(vkCreateComputePipelines(device_, cache.get(), 1, &info, nullptr, &pipeline),
            kMakingPipeline));
  pipeline_ = {device_, pipeline};
  if (const auto data = kept ? std::nullopt : Contents(device_, cache.get()))
    context.cache().Keep(key, *data);
  return absl::OkStatus();
}

Launch Pipeline::LaunchOf(uint32_t groups_x, uint32_t groups_y) const {
  Launch launch{.pipeline = pipeline_.get(),
                .layout = layout_.get(),
                .set_layout = set_layout_.get(),
                .groups = {groups_x, groups_y, 1}};
  for (uint32_t i = 0; i < buffers_; ++i) launch.arguments.emplace_back(static_cast<int>(i));
  return launch;
}

}  // namespace wavekiln::vulkan

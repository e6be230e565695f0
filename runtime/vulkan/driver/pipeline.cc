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

absl::StatusOr<Pipeline> Pipeline::Create(Context& context, const Plan::Dispatch& dispatch,
                                          uint32_t buffers) {
  WK_ASSIGN_OR_RETURN(const std::string spirv, Spirv(context, dispatch.glsl));
  Pipeline pipeline(context.device(), buffers);
  WK_RETURN_IF_ERROR(pipeline.CreateLayouts());
  WK_RETURN_IF_ERROR(pipeline.CreatePipeline(context, spirv, dispatch.needs_full_subgroups));
  ++context.counters().pipelines;
  return pipeline;
}

absl::Status Pipeline::CreateLayouts() {
  WK_ASSIGN_OR_RETURN(set_layout_, CreateSetLayout(device_, buffers_));
  VkDescriptorSetLayout set_layout = set_layout_.get();
  VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  layout.setLayoutCount = 1;
  layout.pSetLayouts = &set_layout;
  const VkPushConstantRange first_group = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(int32_t)};
  layout.pushConstantRangeCount = 1;
  layout.pPushConstantRanges = &first_group;
  return layout_.Create(vkCreatePipelineLayout, device_, layout, kMakingPipeline);
}

absl::Status Pipeline::CreatePipeline(const Context& context, const std::string& spirv,
                                      bool needs_full_subgroups) {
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
  if (needs_full_subgroups)
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  if (context.adapter().captures_code) {
    info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                 VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
  }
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

std::vector<Launch> Pipeline::LaunchesOf(const Plan::Dispatch& dispatch) const {
  Launch launch{.pipeline = pipeline_.get(),
                .layout = layout_.get(),
                .set_layout = set_layout_.get(),
                .push_constants = std::vector<std::byte>(sizeof(int32_t)),
                .groups = {static_cast<uint32_t>(dispatch.groups_x), 1, 1},
                .work = dispatch.work / dispatch.groups_y};
  for (uint32_t i = 0; i < buffers_; ++i)
    launch.arguments.emplace_back(Launch::OfStep{static_cast<int>(i)});
  std::vector<Launch> launches(dispatch.groups_y, launch);
  for (int32_t first_group = 0; Launch & each : launches) {
    std::memcpy(each.push_constants.data(), &first_group, sizeof(first_group));
    each.barrier_before = dispatch.is_serial && first_group > 0;
    first_group += static_cast<int32_t>(dispatch.groups_x);
  }
  return launches;
}

}  // namespace wavekiln::vulkan

#include "wavekiln/runtime/vulkan/driver/launch.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"

namespace wavekiln::vulkan {
namespace {

constexpr absl::string_view kBinding = "bind buffers";

BufferSpan SpanOf(const Launch::Argument& argument, const std::vector<BufferSpan>& buffers) {
  const auto* part = std::get_if<Launch::OfStep>(&argument);
  if (part == nullptr) return std::get<BufferSpan>(argument);
  const BufferSpan& whole = buffers[part->position];
  return {whole.buffer, whole.offset + part->offset, part->bytes.value_or(whole.range)};
}

}  // namespace

absl::StatusOr<SetLayout> CreateSetLayout(VkDevice device, uint32_t buffers) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(buffers);
  for (uint32_t i = 0; i < buffers; ++i) {
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
  }
  VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
  info.bindingCount = buffers;
  info.pBindings = bindings.data();
  SetLayout layout;
  WK_RETURN_IF_ERROR(layout.Create(vkCreateDescriptorSetLayout, device, info, kBinding));
  return layout;
}

absl::StatusOr<BoundLaunches> BoundLaunches::Create(VkDevice device,
                                                    const std::vector<Launch>& launches,
                                                    const std::vector<BufferSpan>& buffers) {
  BoundLaunches bound(launches);
  const auto count = static_cast<uint32_t>(launches.size());
  VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0};
  std::vector<VkDescriptorSetLayout> layouts;
  for (const Launch& launch : launches) {
    size.descriptorCount += launch.arguments.size();
    layouts.push_back(launch.set_layout);
  }
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, count, 1, &size};
  WK_RETURN_IF_ERROR(bound.pool_.Create(vkCreateDescriptorPool, device, pool, kBinding));
  const VkDescriptorSetAllocateInfo sets{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         bound.pool_.get(), count, layouts.data()};
  WK_RETURN_IF_ERROR(Check(vkAllocateDescriptorSets(device, &sets, bound.sets_.data()), kBinding));

  std::vector<VkWriteDescriptorSet> writes;
  std::vector<BufferSpan> spans(size.descriptorCount);
  for (uint32_t i = 0; i < count; ++i) {
    for (uint32_t binding = 0; const Launch::Argument& argument : launches[i].arguments) {
      BufferSpan& span = spans[writes.size()] = SpanOf(argument, buffers);
      writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                        .dstSet = bound.sets_[i],
                        .dstBinding = binding++,
                        .descriptorCount = 1,
                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                        .pBufferInfo = &span});
    }
  }
  vkUpdateDescriptorSets(device, writes.size(), writes.data(), 0, nullptr);
  return bound;
}

void BoundLaunches::Record(VkCommandBuffer to, int i) const {
  const Launch& launch = (*launches_)[i];
  if (launch.barrier_before) ComputeBarrier(to);
  vkCmdBindPipeline(to, VK_PIPELINE_BIND_POINT_COMPUTE, launch.pipeline);
  vkCmdBindDescriptorSets(to, VK_PIPELINE_BIND_POINT_COMPUTE, launch.layout, 0, 1, &sets_[i], 0,
                          nullptr);
  if (!launch.push_constants.empty()) {
    vkCmdPushConstants(to, launch.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       launch.push_constants.size(), launch.push_constants.data());
  }
  vkCmdDispatch(to, launch.groups[0], launch.groups[1], launch.groups[2]);
}

}  // namespace wavekiln::vulkan

#include "wavekiln/runtime/vulkan/vkfft/capture.h"

#include <span>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

thread_local Capture* current = nullptr;

Launch::Argument ArgumentFor(const BufferSpan& span) {
  for (const int position : {0, 1}) {
    if (span.buffer == Capture::StandIn(position)) return Launch::OfStep{position};
  }
  return span;
}

}  // namespace

Capture::Capture(const Adapter& adapter) : adapter_(adapter) { current = this; }
Capture::~Capture() { current = nullptr; }

VkBuffer Capture::StandIn(int position) {
  static std::array<char, 2> places;
  return reinterpret_cast<VkBuffer>(&places[position]);
}

absl::StatusOr<std::vector<Launch>> Capture::Finish() {
  WK_RETURN_IF_ERROR(status_);
  return std::move(launches_);
}

void Capture::GetProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  vkGetPhysicalDeviceProperties(device, properties);
  properties->vendorID = current->adapter_.vendor;
  VkPhysicalDeviceLimits& given = properties->limits;
  given.maxComputeSharedMemorySize = current->adapter_.info.limits.shared_bytes;
  given.maxComputeWorkGroupInvocations = current->adapter_.info.limits.max_threads;
  for (uint32_t& size : given.maxComputeWorkGroupSize)
    size = std::min(size, given.maxComputeWorkGroupInvocations);
}

void Capture::UpdateDescriptorSets(VkDevice device, uint32_t count,
                                   const VkWriteDescriptorSet* writes, uint32_t copy_count,
                                   const VkCopyDescriptorSet* copies) {
  if (!current->is_started_) vkUpdateDescriptorSets(device, count, writes, copy_count, copies);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) {
    if (write.dstArrayElement != 0 || write.descriptorCount != 1)
      current->status_.Update(Bug("VkFFT split a buffer"));
    std::vector<Launch::Argument>& arguments = current->sets_[write.dstSet];
    arguments.resize(std::max<size_t>(arguments.size(), write.dstBinding + 1));
    arguments[write.dstBinding] = ArgumentFor(*write.pBufferInfo);
  }
}

void Capture::BindPipeline(VkCommandBuffer to, VkPipelineBindPoint point, VkPipeline pipeline) {
  if (!current->is_started_) return vkCmdBindPipeline(to, point, pipeline);
  current->next_.pipeline = pipeline;
  current->next_.push_constants.clear();
}

void Capture::BindDescriptorSets(VkCommandBuffer to, VkPipelineBindPoint point,
                                 VkPipelineLayout layout, uint32_t first, uint32_t count,
                                 const VkDescriptorSet* sets, uint32_t offset_count,
                                 const uint32_t* offsets) {
  if (!current->is_started_)
    return vkCmdBindDescriptorSets(to, point, layout, first, count, sets, offset_count, offsets);
  current->next_.layout = layout;
  current->next_.arguments = current->sets_[sets[0]];
}

void Capture::PushConstants(VkCommandBuffer to, VkPipelineLayout layout, VkShaderStageFlags stages,
                            uint32_t offset, uint32_t size, const void* values) {
  if (!current->is_started_) return vkCmdPushConstants(to, layout, stages, offset, size, values);
  const auto* bytes = static_cast<const std::byte*>(values);
  current->next_.push_constants.assign(bytes, bytes + size);
}

void Capture::Dispatch(VkCommandBuffer to, uint32_t x, uint32_t y, uint32_t z) {
  if (!current->is_started_) return vkCmdDispatch(to, x, y, z);
  current->next_.groups = {x, y, z};
  current->launches_.push_back(current->next_);
  current->next_.barrier_before = false;
}

void Capture::PipelineBarrier(VkCommandBuffer to, VkPipelineStageFlags before,
                              VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t count,
                              const VkMemoryBarrier* barriers, uint32_t buffer_count,
                              const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                              const VkImageMemoryBarrier* images) {
  if (!current->is_started_)
    return vkCmdPipelineBarrier(to, before, after, flags, count, barriers, buffer_count, buffers,
                                image_count, images);
  current->next_.barrier_before = true;
}

}  // namespace wavekiln::vulkan

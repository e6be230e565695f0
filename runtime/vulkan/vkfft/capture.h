// Turns the commands that VkFFT would record into Launches.
//
// A VkFFT application has one descriptor set for each pass, so it can serve only one pair of
// buffers, and it gets offsets and ranges wrong. Its commands are therefore taken down once, with
// stand-ins for the buffers, and bound like any of our own.

#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_CAPTURE_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_CAPTURE_H_

#include <map>
#include <vector>

#include "wavekiln/runtime/vulkan/driver/launch.h"

namespace wavekiln::vulkan {

// While one exists, the functions below report to it on its thread.
class Capture {
 public:
  // VkFFT is told of the adapter's limits and vendor, which may be imposed ones.
  explicit Capture(const Adapter& adapter);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  // A handle that is never given to Vulkan, for the step's buffer at position 0 or 1.
  static VkBuffer StandIn(int position);

  // Until this is called, commands reach Vulkan too: planning runs transforms of its own.
  void Start() { is_started_ = true; }
  // Their set layouts are left for the caller to fill in.
  absl::StatusOr<std::vector<Launch>> Finish();

  // Each has the signature of the Vulkan function that it replaces.
  static void GetProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties);
  static void UpdateDescriptorSets(VkDevice device, uint32_t count,
                                   const VkWriteDescriptorSet* writes, uint32_t copy_count,
                                   const VkCopyDescriptorSet* copies);
  static void BindPipeline(VkCommandBuffer to, VkPipelineBindPoint point, VkPipeline pipeline);
  static void BindDescriptorSets(VkCommandBuffer to, VkPipelineBindPoint point,
                                 VkPipelineLayout layout, uint32_t first, uint32_t count,
                                 const VkDescriptorSet* sets, uint32_t offset_count,
                                 const uint32_t* offsets);
  static void PushConstants(VkCommandBuffer to, VkPipelineLayout layout, VkShaderStageFlags stages,
                            uint32_t offset, uint32_t size, const void* values);
  static void Dispatch(VkCommandBuffer to, uint32_t x, uint32_t y, uint32_t z);
  static void PipelineBarrier(VkCommandBuffer to, VkPipelineStageFlags before,
                              VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t count,
                              const VkMemoryBarrier* barriers, uint32_t buffer_count,
                              const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                              const VkImageMemoryBarrier* images);

 private:
  const Adapter& adapter_;
  bool is_started_ = false;
  absl::Status status_;
  std::map<VkDescriptorSet, std::vector<Launch::Argument>> sets_;
  Launch next_;
  std::vector<Launch> launches_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_CAPTURE_H_

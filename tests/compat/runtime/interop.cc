#include "wavekiln/runtime/interop.h"

#include "wavekiln/runtime/api/eager.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Interop) {
  const ExternalDevice ours = HandlesOf(device);
  const Device adopted = Must(AdoptDevice({.instance = ours.instance,
                                           .physical_device = ours.physical_device,
                                           .device = ours.device,
                                           .queue_family = ours.queue_family,
                                           .queue = ours.queue,
                                           .queue_mutex = ours.queue_mutex,
                                           .shader_float64 = false,
                                           .shader_int64 = false,
                                           .storage_buffer_8bit_access = false,
                                           .storage_buffer_16bit_access = false,
                                           .cache_folder = ""}));
  const ExternalBuffer buffer = BufferOf(x);
  const DeviceTensor tail = Must(WrapBuffer(
      adopted,
      {.buffer = buffer.buffer, .offset = buffer.offset + 8, .bytes = 8, .owner = buffer.owner},
      {DType::kFloat32, {2}}, {1}));

  VkCommandPoolCreateInfo pool_info{};
  pool_info.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO;
  pool_info.queueFamilyIndex = ours.queue_family;
  VkCommandPool pool = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateCommandPool(ours.device, &pool_info, nullptr, &pool), VK_SUCCESS);
  const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  ASSERT_EQ(vkAllocateCommandBuffers(ours.device, &one, &commands), VK_SUCCESS);
  const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0,
                                          nullptr};
  ASSERT_EQ(vkBeginCommandBuffer(commands, &begin), VK_SUCCESS);
  Recording recording(adopted, commands);
  Must(eager::Zero(recording.stream(), tail));
  ASSERT_EQ(vkEndCommandBuffer(commands), VK_SUCCESS);
  const VkSubmitInfo submit = {
      VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands, 0, nullptr};
  ASSERT_EQ(vkQueueSubmit(ours.queue, 1, &submit, VK_NULL_HANDLE), VK_SUCCESS);
  ASSERT_EQ(vkQueueWaitIdle(ours.queue), VK_SUCCESS);
  Must(recording.Complete());
  vkDestroyCommandPool(ours.device, pool, nullptr);
  Expect(x, {1, -2, 0, 0});
}

}  // namespace wavekiln::released

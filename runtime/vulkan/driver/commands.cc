#include "wavekiln/runtime/vulkan/driver/commands.h"

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

struct Scope {
  VkPipelineStageFlags stages;
  VkAccessFlags access;
};

constexpr Scope kCompute = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
constexpr Scope kTransfer = {VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Scope kBoth = {kCompute.stages | kTransfer.stages, kCompute.access | kTransfer.access};
constexpr Scope kHost = {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

void Barrier(VkCommandBuffer to, Scope before, Scope after) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.access,
                                after.access};
  vkCmdPipelineBarrier(to, before.stages, after.stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

constexpr absl::string_view kRecording = "record commands";

absl::Status RecordInto(VkCommandBuffer buffer, Commands::Recorder recorder) {
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  WK_RETURN_IF_ERROR(Check(vkBeginCommandBuffer(buffer, &begin), kRecording));
  FullBarrier(buffer);
  absl::Status status = recorder(buffer);
  status.Update(Check(vkEndCommandBuffer(buffer), kRecording));
  return status;
}

}  // namespace

void ComputeBarrier(VkCommandBuffer to) { Barrier(to, kCompute, kCompute); }
void FullBarrier(VkCommandBuffer to) { Barrier(to, kBoth, kBoth); }
void HostBarrier(VkCommandBuffer to) { Barrier(to, kBoth, kHost); }

void Poison(VkCommandBuffer to, VkBuffer buffer) {
  vkCmdFillBuffer(to, buffer, 0, VK_WHOLE_SIZE, 0x7ff7dead);
}

void Copy(VkCommandBuffer to, const BufferSpan& source, const BufferSpan& target) {
  const VkBufferCopy region{source.offset, target.offset, source.range};
  vkCmdCopyBuffer(to, source.buffer, target.buffer, 1, &region);
}

absl::StatusOr<std::unique_ptr<Commands>> Commands::Create(Context& context) {
  std::unique_ptr<Commands> commands(new Commands(context));
  VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  pool.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
  pool.queueFamilyIndex = context.adapter().queue_family;
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  WK_RETURN_IF_ERROR(
      commands->pool_.Create(vkCreateCommandPool, context.device(), pool, "make a command pool"));
  WK_RETURN_IF_ERROR(
      commands->fence_.Create(vkCreateFence, context.device(), fence, "make a fence"));
  return commands;
}

absl::StatusOr<VkCommandBuffer> Commands::Allocate() {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         pool(), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  WK_RETURN_IF_ERROR(
      Check(vkAllocateCommandBuffers(context_.device(), &info, &buffer), kRecording));
  return buffer;
}

absl::StatusOr<VkCommandBuffer> Commands::Record(Recorder recorder) {
  WK_ASSIGN_OR_RETURN(VkCommandBuffer buffer, Allocate());
  WK_RETURN_IF_ERROR(RecordInto(buffer, recorder));
  return buffer;
}

absl::Status Commands::Submit(std::span<const VkCommandBuffer> buffers) {
  const std::lock_guard lock(context_.queue_mutex());
  for (const VkCommandBuffer& buffer : buffers) {
    VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    info.commandBufferCount = 1;
    info.pCommandBuffers = &buffer;
    const VkResult result = vkQueueSubmit(context_.queue(), 1, &info,
                                          &buffer == &buffers.back() ? fence() : VK_NULL_HANDLE);
    if (result == VK_SUCCESS) continue;
    // The caller will free what the earlier ones use.
    if (&buffer != buffers.data()) vkQueueWaitIdle(context_.queue());
    return Check(result, "submit work");
  }
  return absl::OkStatus();
}

absl::Status Commands::Start(Recorder recorder) {
  if (reused_ == VK_NULL_HANDLE) {
    WK_ASSIGN_OR_RETURN(reused_, Allocate());
  }
  WK_RETURN_IF_ERROR(RecordInto(reused_, recorder));
  return Submit({&reused_, 1});
}

// A lost device counts as done, and Wait reports it.
bool Commands::IsDone() const {
  return vkGetFenceStatus(context_.device(), fence()) != VK_NOT_READY;
}

absl::Status Commands::Wait() {
  VkFence done = fence();
  const VkResult result = vkWaitForFences(context_.device(), 1, &done, VK_TRUE, UINT64_MAX);
  if (result != VK_SUCCESS) {
    // The caller will free what the work uses, so that must be over if the device is still there.
    const std::lock_guard lock(context_.queue_mutex());
    if (vkQueueWaitIdle(context_.queue()) == VK_SUCCESS) vkResetFences(context_.device(), 1, &done);
    return Check(result, "finish work");
  }
  return Check(vkResetFences(context_.device(), 1, &done), "reset a fence");
}

absl::Status Commands::SubmitAndWait(std::span<const VkCommandBuffer> buffers) {
  WK_RETURN_IF_ERROR(Submit(buffers));
  WK_RETURN_IF_ERROR(Wait());
  return context_.instance().TakeFindings();
}

absl::Status Commands::RunOnce(Recorder recorder) {
  WK_RETURN_IF_ERROR(Start(recorder));
  WK_RETURN_IF_ERROR(Wait());
  return context_.instance().TakeFindings();
}

absl::StatusOr<std::vector<double>> Commands::Time(
    int count, absl::FunctionRef<void(VkCommandBuffer, int)> piece) {
  const Adapter& adapter = context_.adapter();
  if (adapter.timestamp_bits == 0) return absl::UnimplementedError("the device has no timestamps");
  VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO};
  info.queryType = VK_QUERY_TYPE_TIMESTAMP;
  info.queryCount = count + 1;
  Handle<VkQueryPool, vkDestroyQueryPool> queries;
  WK_RETURN_IF_ERROR(queries.Create(vkCreateQueryPool, context_.device(), info, "make timestamps"));
  WK_RETURN_IF_ERROR(RunOnce([&](VkCommandBuffer to) {
    vkCmdResetQueryPool(to, queries.get(), 0, info.queryCount);
    vkCmdWriteTimestamp(to, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries.get(), 0);
    for (int i = 0; i < count; ++i) {
      piece(to, i);
      ComputeBarrier(to);
      vkCmdWriteTimestamp(to, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries.get(), i + 1);
    }
    return absl::OkStatus();
  }));

  std::vector<uint64_t> ticks(info.queryCount);
  WK_RETURN_IF_ERROR(
      Check(vkGetQueryPoolResults(context_.device(), queries.get(), 0, info.queryCount,
                                  ticks.size() * sizeof(uint64_t), ticks.data(), sizeof(uint64_t),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
            "read timestamps"));
  const uint64_t valid = UINT64_MAX >> (64 - adapter.timestamp_bits);
  std::vector<double> seconds(count);
  for (int i = 0; i < count; ++i) {
    seconds[i] = static_cast<double>((ticks[i + 1] - ticks[i]) & valid) * adapter.seconds_per_tick;
  }
  return seconds;
}

}  // namespace wavekiln::vulkan

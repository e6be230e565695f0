#include "wavekiln/tools/bench/bare_vkfft.h"

#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/driver/glslang.h"
#include "wavekiln/runtime/vulkan/vkfft/include.h"

namespace wavekiln::bench {
namespace {

using vulkan::Buffer;

// VkFFT keeps pointers into this.
struct BareTransform {
  ~BareTransform() { deleteVkFFT(&application); }

  std::vector<Buffer> memory;
  std::unique_ptr<vulkan::Commands> commands;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkFence fence;
  VkBuffer input;
  VkBuffer output;
  uint64_t bytes;
  VkFFTApplication application;
};

absl::Status Check(VkFFTResult result) {
  return result == VKFFT_SUCCESS ? absl::OkStatus()
                                 : Invalid("bare VkFFT failed with ", static_cast<int>(result));
}

absl::Status Initialize(BareTransform& t, vulkan::Context& context, const TensorType& type) {
  VkFFTConfiguration config{};
  config.physicalDevice = &(t.physical_device = context.adapter().handle);
  config.device = &(t.device = context.device());
  config.queue = &(t.queue = context.queue());
  config.commandPool = &(t.pool = t.commands->pool());
  config.fence = &(t.fence = t.commands->fence());
  config.bufferSize = config.inputBufferSize = &t.bytes;
  config.isCompilerInitialized = config.isInputFormatted = config.makeForwardPlanOnly = 1;
  config.performR2C = IsComplex(type.dtype) ? 0 : 1;
  config.numberBatches = type.shape[0];
  config.FFTdim = type.rank() - 1;
  uint64_t stride = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    config.size[axis] = axis < config.FFTdim ? type.shape[config.FFTdim - axis] : 1;
    config.inputBufferStride[axis] = stride *= config.size[axis];
  }
  vulkan::StartGlslang();
  return Check(initializeVkFFT(&t.application, config));
}

}  // namespace

absl::StatusOr<Work> BareVkFft(const Device& device, const Tensor& input, Tensor& output) {
  vulkan::Context& context = *vulkan::ContextOf(device.backend());
  const auto t = std::make_shared<BareTransform>();
  t->bytes = output.bytes().size();
  for (const auto memory :
       {Buffer::Memory::kDevice, Buffer::Memory::kDevice, Buffer::Memory::kDownload}) {
    WK_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Create(context, output.type().bytes(), memory));
    t->memory.push_back(std::move(buffer));
  }
  WK_ASSIGN_OR_RETURN(t->commands, vulkan::Commands::Create(context));
  WK_RETURN_IF_ERROR(Initialize(*t, context, input.type()));
  WK_ASSIGN_OR_RETURN(VkCommandBuffer recorded, t->commands->Record([&](VkCommandBuffer to) {
    VkFFTLaunchParams launch{};
    launch.commandBuffer = &to;
    launch.inputBuffer = &(t->input = t->memory[0].get());
    launch.buffer = &(t->output = t->memory[1].get());
    return Check(VkFFTAppend(&t->application, -1, &launch));
  }));
  const Work run = [t, recorded] { return t->commands->SubmitAndWait({&recorded, 1}); };

  const Buffer& staging = t->memory[2];
  const auto copy = [&](const Buffer& source, const Buffer& target) {
    return t->commands->RunOnce([&](VkCommandBuffer to) {
      vulkan::Copy(to, source.whole(), target.whole());
      vulkan::HostBarrier(to);
      return absl::OkStatus();
    });
  };
  std::memcpy(staging.mapped().data(), input.bytes().data(), input.bytes().size());
  WK_RETURN_IF_ERROR(copy(staging, t->memory[0]));
  WK_RETURN_IF_ERROR(run());
  WK_RETURN_IF_ERROR(copy(t->memory[1], staging));
  std::memcpy(output.mutable_bytes().data(), staging.mapped().data(), t->bytes);
  return run;
}

}  // namespace wavekiln::bench

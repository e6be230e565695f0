#include "wavekiln/runtime/vulkan/vkfft/vkfft.h"

#include <mutex>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/driver/glslang.h"
#include "wavekiln/runtime/vulkan/vkfft/capture.h"
#include "wavekiln/runtime/vulkan/vkfft/hooks.h"
#include "wavekiln/runtime/vulkan/vkfft/include.h"
#include "wavekiln/runtime/vulkan/vkfft/sizes.h"

namespace wavekiln::vulkan {
namespace {

// Raise this with any change to Configure or the hooks, since the cached code depends on them.
constexpr int kConfigurationVersion = 4;

absl::Status CheckVkFft(VkFFTResult result, const Plan::LibraryFft& fft) {
  if (result == VKFFT_SUCCESS) return absl::OkStatus();
  const std::string lead =
      absl::StrCat("VkFFT cannot transform ", fft.batch, " of ", ToString(fft.lengths), ": ");
  if (result == VKFFT_ERROR_UNSUPPORTED_FFT_LENGTH)
    return PastLimit(lead, "that is too long for this device");
  return absl::UnknownError(absl::StrCat(lead, "VkFFTResult ", static_cast<int>(result)));
}

// Buffers are left out: given here, they make lengths with a prime factor above 13 come out as 0.
VkFFTConfiguration Configure(const Plan::LibraryFft& fft) {
  VkFFTConfiguration config{};
  config.FFTdim = fft.lengths.size();
  config.numberBatches = fft.batch;
  config.doublePrecision = static_cast<uint64_t>(fft.is_double);
  config.normalize = static_cast<uint64_t>(fft.normalize);
  config.performR2C = static_cast<uint64_t>(fft.real);
  (fft.inverse ? config.makeInversePlanOnly : config.makeForwardPlanOnly) = 1;
  config.isInputFormatted = 1;
  config.inverseReturnToInputBuffer = static_cast<uint64_t>(fft.real && fft.inverse);
  config.isCompilerInitialized = 1;
  config.useLUT = 1;  // Vulkan promises its sine only to 2^-11.
  // Otherwise real rows are transformed in pairs, and a NaN in one ruins the other.
  config.disableMergeSequencesR2C = 1;
  // The default strides are those of padded rows.
  uint64_t signal_stride = 1;
  uint64_t bin_stride = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t size = axis < config.FFTdim ? fft.lengths[config.FFTdim - 1 - axis] : 1;
    config.size[axis] = size;
    config.inputBufferStride[axis] = signal_stride *= size;
    config.bufferStride[axis] = bin_stride *= fft.real && axis == 0 ? size / 2 + 1 : size;
  }
  return config;
}

std::string CacheKey(const Context& context, const Plan::LibraryFft& fft) {
  return absl::StrCat("vkfft ", VkFFTGetVersion(), " ", kConfigurationVersion, " ",
                      GlslangVersion(), " ", context.adapter().identity, "\n", fft.batch, " of ",
                      ToString(fft.lengths), fft.inverse ? " inverse" : "", fft.real ? " real" : "",
                      fft.is_double ? " double" : "", fft.normalize ? " normalized" : "");
}

}  // namespace

// VkFFT keeps pointers to all of these.
struct VkFft::State {
  Plan::LibraryFft fft;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkFence fence;
  uint64_t bytes;
  VkBuffer formatted;  // The input, or else the real side.
  VkBuffer main;
  VkFFTApplication application = {};
  std::unique_ptr<Ledger> ledger = std::make_unique<Ledger>(device);
};

absl::StatusOr<std::unique_ptr<VkFft>> VkFft::Create(Context& context,
                                                     const Plan::LibraryFft& fft) {
  // Only planning uses this pool and fence.
  WK_ASSIGN_OR_RETURN(const auto commands, Commands::Create(context));
  const bool returns = fft.real && fft.inverse;
  auto state = std::make_unique<State>(
      State{fft, context.adapter().handle, context.device(), context.queue(), commands->pool(),
            commands->fence(), static_cast<uint64_t>(fft.batch * SizesOf(fft).bins),
            Capture::StandIn(returns ? 1 : 0), Capture::StandIn(returns ? 0 : 1)});
  VkFFTConfiguration config = Configure(fft);
  config.physicalDevice = &state->physical_device;
  config.device = &state->device;
  config.queue = &state->queue;
  config.commandPool = &state->pool;
  config.fence = &state->fence;
  config.bufferSize = config.inputBufferSize = &state->bytes;

  const std::string key = CacheKey(context, fft);
  std::optional<std::string> kept = context.cache().Find(key);
  if (kept) {
    config.loadApplicationFromString = 1;
    config.loadApplicationString = kept->data();
  } else {
    config.saveApplicationToString = 1;
    ++context.counters().compilations;
  }
  Capture capture(context.adapter());
  {
    StartGlslang();
    // VkFFT prints its constants with sprintf, so a decimal comma would make them silently wrong.
    const std::shared_ptr<void> locale = os::UsePlainLocale();
    const std::lock_guard lock(context.queue_mutex());  // Planning submits work.
    state->ledger->Open();
    const VkFFTResult planned = initializeVkFFT(&state->application, config);
    WK_RETURN_IF_ERROR(Check(state->ledger->first_failure(), "plan an FFT"));
    WK_RETURN_IF_ERROR(CheckVkFft(planned, fft));
  }
  std::unique_ptr<VkFft> result(new VkFft(std::move(state)));
  ++context.counters().pipelines;

  // Nothing else checks this, and lavapipe does not enforce it.
  if (const int64_t limit = context.adapter().info.limits.max_binding_bytes;
      result->scratch_bytes() > limit) {
    return PastLimit("the FFT needs ", FormatBytes(result->scratch_bytes()),
                     " of scratch in one piece, but the limit of this device is ",
                     FormatBytes(limit),
                     "; run fewer signals at a time, or pad them to a length with small factors");
  }
  const VkFFTApplication& planned = result->state_->application;
  if (!kept)
    context.cache().Keep(key, {static_cast<const char*>(planned.saveApplicationString),
                               planned.applicationStringSize});
  WK_RETURN_IF_ERROR(result->CaptureLaunches(capture));
  return result;
}

VkFft::VkFft(std::unique_ptr<State> state) : state_(std::move(state)) {}

VkFft::~VkFft() {
  state_->ledger->Open();
  deleteVkFFT(&state_->application);
}

absl::Status VkFft::CaptureLaunches(Capture& capture) {
  VkCommandBuffer nowhere = VK_NULL_HANDLE;
  VkFFTLaunchParams params{};
  params.commandBuffer = &nowhere;
  params.inputBuffer = &state_->formatted;
  params.buffer = &state_->main;
  capture.Start();
  WK_RETURN_IF_ERROR(CheckVkFft(
      VkFFTAppend(&state_->application, state_->fft.inverse ? 1 : -1, &params), state_->fft));
  WK_ASSIGN_OR_RETURN(launches_, capture.Finish());
  // A layout that is defined as VkFFT's is, is compatible with its pipelines.
  for (Launch& launch : launches_) {
    WK_ASSIGN_OR_RETURN(set_layouts_.emplace_back(),
                        CreateSetLayout(state_->device, launch.arguments.size()));
    launch.set_layout = set_layouts_.back().get();
  }
  return absl::OkStatus();
}

std::vector<Launch> VkFft::LaunchesFrom(int64_t first) const {
  const Plan::LibraryFft& fft = state_->fft;
  const FftSizes sizes = SizesOf(fft);
  std::vector<Launch> launches = launches_;
  for (Launch& launch : launches) {
    launch.work = fft.batch * sizes.work / std::ssize(launches);
    for (Launch::Argument& argument : launch.arguments) {
      auto* part = std::get_if<Launch::OfStep>(&argument);
      if (part == nullptr) continue;
      const int64_t each = (part->position == 0) == fft.inverse ? sizes.bins : sizes.samples;
      part->offset = first * each;
      part->bytes = fft.batch * each;
    }
  }
  // The signals before these have used the same scratch.
  launches[0].barrier_before = scratch_bytes() > 0;
  return launches;
}

int64_t VkFft::device_bytes() const { return state_->ledger->device_bytes(); }

int64_t VkFft::scratch_bytes() const {
  const VkFFTConfiguration& config = state_->application.configuration;
  return config.allocateTempBuffer != 0 ? static_cast<int64_t>(config.tempBufferSize[0]) : 0;
}

}  // namespace wavekiln::vulkan

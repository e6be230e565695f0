// What VkFFT needs for a transform, told with no device.

#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_SIZES_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_SIZES_H_

#include "wavekiln/runtime/plan.h"

namespace wavekiln::vulkan {

// For one signal of the batch. All are in bytes, but the work.
struct FftSizes {
  int64_t samples;
  int64_t bins;
  int64_t scratch;  // Likely.
  int64_t tables;   // At most. All signals share them.
  int64_t work;     // As in DeviceLimits::max_work.
};
FftSizes SizesOf(const Plan::LibraryFft& fft);

// How many signals to give VkFFT at a time. Past one axis of the grid, it is silently wrong in 2
// and 3 dimensions and for long real rows, and may take a dispatch for each signal. The result is
// more than that only if alignment leaves no choice.
int64_t SliceOf(const Plan::LibraryFft& fft, const DeviceLimits& limits);

// The rows of the grid that one signal takes.
int64_t DepthOf(const Plan::LibraryFft& fft);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_SIZES_H_

// VkFFT called directly, as the baseline for a lone transform.
#ifndef WAVEKILN_TOOLS_BENCH_BARE_VKFFT_H_
#define WAVEKILN_TOOLS_BENCH_BARE_VKFFT_H_

#include "wavekiln/tools/bench/timing.h"

namespace wavekiln::bench {

// A forward transform, out of place, over all axes but the first, with VkFFT's defaults: none of
// wavekiln's guards or choices. It runs once into `output`, and gives the means to run it again.
absl::StatusOr<Work> BareVkFft(const Device& device, const Tensor& input, Tensor& output);

}  // namespace wavekiln::bench

#endif  // WAVEKILN_TOOLS_BENCH_BARE_VKFFT_H_

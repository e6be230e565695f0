#include "wavekiln/runtime/vulkan/vkfft/sizes.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "wavekiln/runtime/fuse/fft_rewrites.h"

namespace wavekiln::vulkan {
namespace {

bool TakesBluestein(int64_t length) { return PrimeFactors(length).back() > 13; }

// An axis of several passes has a twiddle for each point, beside those of the passes. Bluestein's
// method has those both ways, and a chirp and its two spectra, all at the padded length.
int64_t TablePoints(int64_t length) {
  const auto twiddles = [](int64_t n) { return n + 2 * std::min<int64_t>(n, 1 << 14); };
  if (!TakesBluestein(length)) return twiddles(length);
  const auto padded = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
  return 2 * twiddles(padded) + 3 * padded;
}

}  // namespace

FftSizes SizesOf(const Plan::LibraryFft& fft) {
  const int64_t point = fft.is_double ? 16 : 8;
  const int64_t points = Elements(fft.lengths);
  const int64_t length = fft.lengths.back();
  const int64_t growth = TakesBluestein(points) ? 4 : 1;
  FftSizes sizes = {
      .samples = points * point / (fft.real ? 2 : 1),
      .bins = points / length * (fft.real ? length / 2 + 1 : length) * point,
      .scratch = growth > 1 || std::ranges::max(fft.lengths) > 1024 ? growth * points * point : 0,
      .tables = 0,
      .work = growth * points * (fft.is_double ? 128 : 8) *
              static_cast<int64_t>(8 + std::bit_width<uint64_t>(points))};
  for (const int64_t axis : fft.lengths) sizes.tables += TablePoints(axis) * point;
  return sizes;
}

int64_t DepthOf(const Plan::LibraryFft& fft) { return fft.lengths.size() > 2 ? fft.lengths[0] : 1; }

int64_t SliceOf(const Plan::LibraryFft& fft, const DeviceLimits& limits) {
  const FftSizes sizes = SizesOf(fft);
  const int64_t most = std::min(limits.max_groups / DepthOf(fft), limits.max_work / sizes.work);
  if (fft.batch <= most) return fft.batch;
  const int64_t unit = limits.binding_alignment /
                       std::gcd(limits.binding_alignment, std::gcd(sizes.samples, sizes.bins));
  const int64_t units = CeilDiv(fft.batch, unit);
  const int64_t slices = CeilDiv(units, std::max<int64_t>(most / unit, 1));
  return std::min(CeilDiv(units, slices) * unit, fft.batch);
}

}  // namespace wavekiln::vulkan

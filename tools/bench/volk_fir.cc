// A FIR filter in the manner of GNU Radio's: one of VOLK's dot products for each result. The
// benchmark's Python loads it.

#include <volk/volk.h>

#include <cstdint>

// Results are `step` samples apart in x, and `stride` apart in y.
extern "C" void VolkFir(const float* x, int64_t step, const float* reversed_taps, int64_t taps,
                        float* y, int64_t stride, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    volk_32f_x2_dot_prod_32f_u(y + i * stride, x + i * step, reversed_taps, taps);
}

// A real transform in place and its inverse, as one would write them with clFFT.

#include <cmath>
#include <iostream>
#include <vector>

#include "must.h"
#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;

int main() {
  const wk::Device device = Must(wk::Device::Open({.selector = wk::DefaultSelector()}));
  wk::Stream stream(device);  // cl_command_queue

  // 34 columns by 8 rows. In place, each row has room for 18 complex bins.
  wk::FftPlanBuilder builder;  // clfftCreateDefaultPlan
  builder.dims({34, 8});
  const wk::FftPlan forward = Must(builder.input_layout(wk::FftLayout::kReal)
                                       .output_layout(wk::FftLayout::kHermitianInterleaved)
                                       .BakeInPlace(device));
  const wk::FftPlan backward = Must(builder.input_layout(wk::FftLayout::kHermitianInterleaved)
                                        .output_layout(wk::FftLayout::kReal)
                                        .BakeInPlace(device));

  const wk::DeviceTensor data = Must(
      stream.Upload(wk::Tensor(std::vector<float>(forward.output_bytes() / sizeof(float), 1))));
  Must(forward.Enqueue(stream, wk::FftDirection::kForward, {data}));  // clfftEnqueueTransform
  const float sum = Must(stream.Download(data)).values<float>()[0];
  Must(backward.Enqueue(stream, wk::FftDirection::kBackward, {data}));
  const float sample = Must(stream.Download(data)).values<float>()[40];

  std::cout << "bin 0 is " << sum << ", and a sample is " << sample << " again\n";
  return std::abs(sum - 34 * 8) < 1e-3 && std::abs(sample - 1) < 1e-5 ? 0 : 1;
}

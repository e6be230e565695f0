// NPP calls, each beside the call that replaces it.

#include <iostream>
#include <vector>

#include "must.h"
#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;
namespace eager = wk::eager;

int main() {
  const wk::Device device = Must(wk::Device::Open({.selector = wk::DefaultSelector()}));
  wk::Stream stream(device);  // NppStreamContext

  const wk::DeviceTensor a =
      Must(stream.Upload(wk::Tensor(std::vector<wk::Cint16>{{1, 2}, {30000, 4}})));
  // nppsMalloc_16sc, nppsSet_16sc
  const wk::DeviceTensor b = Must(wk::DeviceTensor::Allocate(device, a.type()));
  Must(eager::Set(stream, wk::Cint16{-30000, 0}, b));

  // nppsSub_16sc_ISfs(b, a, 2, 1) is a = (a - b) / 2. NPP names the operands in reverse.
  Must(eager::Sub(stream, a, b, a, {.factor = 1}));

  // nppsDotProd_16sc64sc, with no scratch buffer to size.
  const wk::DeviceTensor dot = Must(wk::DeviceTensor::Allocate(device, {wk::DType::kCint64, {}}));
  Must(eager::DotProd(stream, a, b, dot));
  const wk::Cint64 product = Must(stream.Download(dot)).values<wk::Cint64>()[0];

  // ImageNPP_32s_C1, and nppiSet_32s_C1R on a region of it.
  auto image = Must(wk::Image<int32_t>::Create(device, 640, 480));
  Must(image.Set(stream, 0));
  Must(Must(image.Region({.x = 10, .y = 20, .width = 30, .height = 40})).Set(stream, 2));

  // Several ops in one pass, which NPP has no call for.
  const wk::DeviceTensor energy = Must(wk::DeviceTensor::Allocate(device, {wk::DType::kInt64, {}}));
  Must(wk::Compute(stream, image, energy, [](wk::Operand x) { return wk::Sum(wk::Square(x)); }));
  const int64_t total = Must(stream.Download(energy)).values<int64_t>()[0];

  std::cout << "dot product " << product.re << ", " << product.im << "; energy " << total << "\n";
  return product == wk::Cint64{-1350000000, -90000} && total == 4800 ? 0 : 1;
}

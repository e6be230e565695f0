#include <iostream>

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/bare_vkfft.h"
#include "wavekiln/tools/bench/jobs.h"

namespace wavekiln::bench {
namespace {

absl::Status BareFft(const Setting& setting, const Shape& lengths, bool real) {
  const Shape shape = setting.Batch(lengths);
  const TensorMap inputs = {{"x", Noise({real ? DType::kFloat32 : DType::kComplex64, shape})}};
  Graph graph;
  const Operand x = graph.Input({"x"});
  graph.Output("y", real ? Rfft(x) : lengths.size() == 2 ? Fft2d(x) : Fft(x));
  WK_ASSIGN_OR_RETURN(const Ready ours, Prepare(setting, graph, inputs));
  Tensor theirs(ours.result.type());
  WK_ASSIGN_OR_RETURN(const Work bare, BareVkFft(setting.device, inputs.at("x"), theirs));
  WK_RETURN_IF_ERROR(CheckAgreement(ours.result, theirs, 1e-5));
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, ours.replay(), bare));
  PrintRow(absl::StrCat(real ? "real" : "complex", " FFT, ", shape[0], " x ", ToString(lengths)),
           "bare VkFFT", times, 0.95);
  return absl::OkStatus();
}

}  // namespace

absl::Status BareFfts(const Setting& setting) {
  if (!setting.is_vulkan()) {
    std::cout << "| bare VkFFT needs a Vulkan device | | | | | | |\n";
    return absl::OkStatus();
  }
  const std::vector<std::pair<Shape, bool>> cases = {
      {{1024}, false}, {{1024}, true}, {{1000}, false}, {{65536}, false}, {{256, 256}, false}};
  for (const auto& [lengths, real] : std::span(cases).first(setting.quick ? 2 : cases.size())) {
    WK_RETURN_IF_ERROR(BareFft(setting, lengths, real));
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::bench

// What is paid besides the kernels: compiling, and submitting.

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/commands.h"
#include "wavekiln/tools/bench/jobs.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::bench {
namespace {

// Each round opens the device anew, so that only the cache on disk is warm.
absl::Status WarmCompile(const Setting& setting) {
  WK_ASSIGN_OR_RETURN(const Graph graph, LoadBuiltinGraph("logmel"));
  const CompileOptions options = {
      .inputs = {{"audio", {DType::kFloat32, {setting.Scale(4), 480000}}}}};
  WK_RETURN_IF_ERROR(Compile(graph, setting.device, options).status());
  std::vector<double> times;
  for (int round = 0; round < setting.rounds(); ++round) {
    WK_ASSIGN_OR_RETURN(const Device device,
                        Device::Open({.selector = absl::StrCat(setting.device.info().index)}));
    WK_ASSIGN_OR_RETURN(times.emplace_back(),
                        Milliseconds([&] { return Compile(graph, device, options).status(); }));
  }
  std::cout << absl::StreamFormat("| compiling log-mel, warm cache | | %.4g | | | | 20 ms%s |\n",
                                  Quartile(times, 2), Quartile(times, 2) > 20 ? ", missed" : "");
  return absl::OkStatus();
}

absl::Status SmallReplay(const Setting& setting) {
  Graph graph;
  graph.Output("y", Abs2(graph.Input({"x"})) + 1);
  WK_ASSIGN_OR_RETURN(const Ready small,
                      Prepare(setting, graph, {{"x", Noise({DType::kComplex64, {64}})}}));
  WK_ASSIGN_OR_RETURN(const auto commands, vulkan::Commands::Create(*setting.device.context()));
  WK_ASSIGN_OR_RETURN(VkCommandBuffer nothing,
                      commands->Record([](VkCommandBuffer) { return absl::OkStatus(); }));
  const auto many = [](const Work& work) -> Work {
    return [work] {
      for (int i = 0; i < 1000; ++i) WK_RETURN_IF_ERROR(work());
      return absl::OkStatus();
    };
  };
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, many(small.replay()), many([&] {
                                                        return commands->SubmitAndWait({nothing});
                                                      })));
  PrintRow("1000 replays of a small graph", "empty submits", times, 0.83);
  return absl::OkStatus();
}

}  // namespace

absl::Status Overheads(const Setting& setting) {
  WK_RETURN_IF_ERROR(WarmCompile(setting));
  return SmallReplay(setting);
}

}  // namespace wavekiln::bench

// What is paid besides the kernels: compiling, and submitting.

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/runtime/vulkan/driver/pipeline.h"
#include "wavekiln/tools/bench/jobs.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln::bench {
namespace {

// With `reopens`, only the cache on disk is warm; else the device still has the pipelines too.
absl::Status WarmCompile(const Setting& setting, bool reopens) {
  WK_ASSIGN_OR_RETURN(const Graph graph, LoadBuiltinGraph("logmel"));
  const CompileOptions options = {
      .inputs = {{"audio", {DType::kFloat32, {setting.Scale(4), 480000}}}}};
  Device device = setting.device;
  WK_RETURN_IF_ERROR(Compile(graph, device, options).status());
  std::vector<double> times;
  for (int round = 0; round < setting.rounds(); ++round) {
    if (reopens) {
      WK_ASSIGN_OR_RETURN(device, Device::Open({.selector = absl::StrCat(device.info().index)}));
    }
    WK_ASSIGN_OR_RETURN(times.emplace_back(),
                        Milliseconds([&] { return Compile(graph, device, options).status(); }));
  }
  std::cout << absl::StreamFormat(
      "| compiling log-mel again, %s device | | %.4g | | | | 20 ms%s |\n",
      reopens ? "reopened" : "same", Quartile(times, 2), Quartile(times, 2) > 20 ? ", missed" : "");
  return absl::OkStatus();
}

absl::Status SmallReplay(const Setting& setting) {
  Graph graph;
  graph.Output("y", Abs2(graph.Input({"x"})) + 1);
  WK_ASSIGN_OR_RETURN(const Ready small,
                      Prepare(setting, graph, {{"x", Noise({DType::kComplex64, {64}})}}));
  WK_ASSIGN_OR_RETURN(const auto commands,
                      vulkan::Commands::Create(*vulkan::ContextOf(setting.device.backend())));
  WK_ASSIGN_OR_RETURN(const auto idle,
                      vulkan::Pipeline::Create(*vulkan::ContextOf(setting.device.backend()),
                                               {.glsl = "#version 450\nvoid main() {}\n"}, 0));
  const auto many = [](const Work& work) -> Work {
    return [work] {
      for (int i = 0; i < 1000; ++i) WK_RETURN_IF_ERROR(work());
      return absl::OkStatus();
    };
  };
  for (const bool dispatches : {false, true}) {
    WK_ASSIGN_OR_RETURN(VkCommandBuffer recorded, commands->Record([&](VkCommandBuffer to) {
      if (dispatches) {
        vkCmdBindPipeline(to, VK_PIPELINE_BIND_POINT_COMPUTE, idle.LaunchesOf({})[0].pipeline);
        vkCmdDispatch(to, 1, 1, 1);
      }
      return absl::OkStatus();
    }));
    const Work submit = [&] { return commands->SubmitAndWait({&recorded, 1}); };
    WK_ASSIGN_OR_RETURN(const Comparison times,
                        Compare(setting, many(small.replay()), many(submit)));
    PrintRow("1000 replays of a small graph", dispatches ? "empty shaders" : "empty submits", times,
             0.83);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Overheads(const Setting& setting) {
  for (const bool reopens : {false, true}) WK_RETURN_IF_ERROR(WarmCompile(setting, reopens));
  return setting.is_vulkan() ? SmallReplay(setting) : absl::OkStatus();
}

}  // namespace wavekiln::bench

// Prints, as JSON, what the first Vulkan device's driver makes of a graph's shaders. Nothing runs,
// so that device may be one that only compiles. gpu_code.py reads this.

#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/driver/pipeline.h"
#include "wavekiln/wavekiln.h"

namespace wavekiln::bench {
namespace {

using nlohmann::json;

// Vulkan's lists of structures need their types set before they are filled.
template <typename T, typename Function>
std::vector<T> ListOf(VkStructureType type, Function function) {
  uint32_t count = 0;
  function(&count, nullptr);
  std::vector<T> list(count, {type});
  function(&count, list.data());
  return list;
}

json Inspect(vulkan::Context& context, VkPipeline pipeline) {
  VkInstance instance = context.instance().get();
  VkDevice device = context.device();
  const auto get_statistics = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
      vkGetInstanceProcAddr(instance, "vkGetPipelineExecutableStatisticsKHR"));
  const auto get_texts = reinterpret_cast<PFN_vkGetPipelineExecutableInternalRepresentationsKHR>(
      vkGetInstanceProcAddr(instance, "vkGetPipelineExecutableInternalRepresentationsKHR"));
  const VkPipelineExecutableInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                         pipeline, 0};
  json found;
  for (const auto& statistic :
       ListOf<VkPipelineExecutableStatisticKHR>(VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR,
                                                std::bind_front(get_statistics, device, &info)))
    found[statistic.name] = statistic.value.u64;

  auto texts = ListOf<VkPipelineExecutableInternalRepresentationKHR>(
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR,
      std::bind_front(get_texts, device, &info));
  std::vector<std::string> contents(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    contents[i].resize(texts[i].dataSize);
    texts[i].pData = contents[i].data();
  }
  auto count = static_cast<uint32_t>(texts.size());
  get_texts(device, &info, &count, texts.data());
  for (const auto& text : texts) found[text.name] = static_cast<const char*>(text.pData);
  return found;
}

// Loops and branches may depend on tables of integers.
json TableAt(const Plan& plan, const Plan::Region& region) {
  for (const auto& [value, place] : plan.constants) {
    if (place.arena == region.arena && place.offset == region.offset &&
        value.dtype() == DType::kInt32)
      return std::vector(value.values<int32_t>().begin(), value.values<int32_t>().end());
  }
  return nullptr;
}

absl::StatusOr<json> Compile(const std::string& path) {
  WK_ASSIGN_OR_RETURN(auto instance, vulkan::Instance::Create(false, {}));
  WK_ASSIGN_OR_RETURN(std::vector<vulkan::Adapter> adapters, vulkan::FindAdapters(instance->get()));
  if (adapters.empty()) return vulkan::NoDevice();
  vulkan::Adapter& adapter = adapters[0];
  adapter.captures_code = true;
  WK_ASSIGN_OR_RETURN(const auto context,
                      vulkan::Context::Create(std::move(instance), adapter, vulkan::DiskCache("")));
  WK_ASSIGN_OR_RETURN(const Graph graph, LoadGraph(path, StandardOps()));
  WK_ASSIGN_OR_RETURN(const Plan plan, MakePlan(graph, adapter.info.limits));
  json steps = json::array();
  for (const Plan::Step& step : plan.steps) {
    json& entry = steps.emplace_back(json{{"kind", step.kind}, {"detail", step.detail}});
    const auto* dispatch = std::get_if<Plan::Dispatch>(&step.work);
    if (dispatch == nullptr) continue;
    WK_ASSIGN_OR_RETURN(const vulkan::Pipeline pipeline,
                        vulkan::Pipeline::Create(*context, *dispatch, step.bindings.size()));
    entry.update(Inspect(*context, pipeline.LaunchesOf(*dispatch)[0].pipeline));
    entry.update({{"glsl", dispatch->glsl},
                  {"groups", dispatch->groups_x * dispatch->groups_y},
                  {"dispatches", dispatch->groups_y},
                  {"threads", dispatch->threads}});
    for (const Plan::Binding& binding : step.bindings) {
      entry["bytes"].push_back(binding.region.bytes);
      entry["tables"].push_back(TableAt(plan, binding.region));
    }
  }
  return json{{"device", adapter.info.name}, {"driver", adapter.info.driver}, {"steps", steps}};
}

}  // namespace
}  // namespace wavekiln::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: wavekiln-compiled GRAPH.json\n";
    return 2;
  }
  try {
    const auto compiled = wavekiln::bench::Compile(argv[1]);
    if (compiled.ok()) return (std::cout << *compiled << "\n") ? 0 : 1;
    std::cerr << "wavekiln-compiled: " << compiled.status().message() << "\n";
  } catch (const std::exception& error) {
    std::cerr << "wavekiln-compiled: " << error.what() << "\n";
  }
  return 1;
}

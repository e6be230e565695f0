#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/live.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/timeline.h"

namespace wavekiln::cli {
namespace {

using Json = nlohmann::ordered_json;

// What a live run of the job's recording would have.
struct Latency {
  std::string input;
  int64_t block = 0;
  std::optional<double> rate = {};
  std::map<std::string, int64_t> outputs = {};
};

// Only a recording of any length can be live.
Latency LatencyOf(const Job& job, const Device& device, double seconds) {
  const std::optional<std::string> input = RecordingOf(job);
  if (!input) return {};
  Latency latency = {*input, BlockOf(job, seconds), SampleRateOf(job)};
  LiveOptions options = {
      .input = *input, .block = job.options.inputs.at(*input), .run = BlockOptionsOf(job)};
  options.block.shape.back() = latency.block;
  for (const auto& [name, type] : job.options.inputs) {
    if (name != *input) options.other_inputs[name].type = type;
  }
  // One output that must wait for the end does not hide the others.
  for (const GraphData::Output& output : job.graph->data().outputs) {
    options.outputs = {{output.name, {}}};
    latency.outputs.merge(
        LiveLatencies(*job.graph, device, options).value_or(std::map<std::string, int64_t>()));
  }
  return latency;
}

std::string Describe(const Latency& latency) {
  const auto time = [&](int64_t samples) {
    return absl::StrCat(
        samples, " samples",
        latency.rate
            ? absl::StrFormat(" (%.4g ms)", 1e3 * static_cast<double>(samples) / *latency.rate)
            : "");
  };
  if (latency.outputs.empty()) return "";
  std::string text =
      absl::StrCat("\nLive, with '", latency.input, "' in blocks of ", time(latency.block), ":\n");
  for (const auto& [name, samples] : latency.outputs)
    absl::StrAppend(&text, "  ", name, " has a latency of ", time(samples), "\n");
  return text;
}

Json ToJson(const Latency& latency) {
  if (latency.outputs.empty()) return nullptr;
  return {{"input", latency.input}, {"block", latency.block}, {"samples", latency.outputs}};
}

Json ToJson(const Plan& plan, const DeviceInfo& device) {
  const auto types = [](const TypeMap& map) {
    Json object = Json::object();
    for (const auto& [name, type] : map)
      object[name] = {{"dtype", Name(type.dtype)}, {"shape", type.shape}};
    return object;
  };
  Json schedule = Json::array();
  for (const Plan::Step& step : plan.steps) {
    schedule.push_back({{"kind", step.kind},
                        {"detail", step.detail},
                        {"nodes", step.nodes},
                        {"why", "its result " + step.why},
                        {"barrier_before", step.barrier_before},
                        {"bytes_read", BytesMoved(step, false)},
                        {"bytes_written", BytesMoved(step, true)}});
  }
  return {{"device", device.name},
          {"software", device.is_software()},
          {"steps", plan.steps.size()},
          {"device_bytes", plan.device_bytes()},
          {"inputs", types(plan.signature.inputs)},
          {"outputs", types(plan.signature.outputs)},
          {"schedule", schedule}};
}

// Graphviz reads entities in a label, as well as backslashes.
std::string DotText(const std::string& text) {
  return absl::StrReplaceAll(
      text,
      {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}, {"\n", "\\n"}, {"\r", ""}, {{"\0", 1}, ""}});
}

void PrintDot(const Plan& plan) {
  // Which vertex last wrote at each place. Constants have none.
  std::map<std::pair<int, int64_t>, std::string> writers;
  const auto connect = [&](const Plan::Region& region, const std::string& to) {
    const auto from = writers.find({region.arena, region.offset});
    if (from == writers.end()) return;
    std::cout << "  " << from->second << " -> " << to << " [label=\" " << FormatBytes(region.bytes)
              << "\"];\n";
  };
  int vertices = 0;
  const auto vertex = [&](const std::string& label, const char* shape) {
    std::string id = absl::StrCat("n", vertices++);
    std::cout << "  " << id << " [shape=" << shape << ", label=\"" << DotText(label) << "\"];\n";
    return id;
  };

  std::cout << "digraph plan {\n";
  for (const auto& [name, region] : plan.inputs) {
    writers[{region.arena, region.offset}] =
        vertex(name + "\n" + ToString(plan.signature.inputs.at(name)), "ellipse");
  }
  for (const Plan::Step& step : plan.steps) {
    const std::string id = vertex(
        absl::StrCat(step.kind, " ", step.detail, "\n", absl::StrJoin(step.nodes, ", ")), "box");
    for (const auto& [region, is_written] : step.bindings) {
      // VkFFT's input may be marked as written too, since it destroys it.
      const bool is_library_input = std::holds_alternative<Plan::LibraryFft>(step.work) &&
                                    &region == &step.bindings[0].region;
      if (!is_written || is_library_input) connect(region, id);
      if (is_written) writers[{region.arena, region.offset}] = id;
    }
  }
  for (const auto& [name, region] : plan.outputs) {
    connect(region, vertex(name + "\n" + ToString(plan.signature.outputs.at(name)), "ellipse"));
  }
  std::cout << "}\n";
}

void PrintGlsl(const Plan& plan) {
  for (int number = 1; const Plan::Step& step : plan.steps) {
    std::cout << "// Step " << number++ << ": " << step.kind << " " << step.detail << "\n";
    if (const auto* dispatch = std::get_if<Plan::Dispatch>(&step.work))
      std::cout << dispatch->glsl << "\n";
  }
}

void Print(const Plan& plan, const DeviceInfo& device, ExplainFormat format) {
  if (format == ExplainFormat::kText) std::cout << DescribePlan(plan, device);
  if (format == ExplainFormat::kDot) PrintDot(plan);
  if (format == ExplainFormat::kGlsl) PrintGlsl(plan);
}

Json ToJson(const std::vector<PassPlan>& passes, const DeviceInfo& device) {
  Json list = Json::array();
  int64_t steps = 0;
  int64_t bytes = 0;
  for (const auto& [blocks, plan] : passes) {
    list.emplace_back(ToJson(plan, device))["blocks"] = blocks;
    steps += blocks * std::ssize(plan.steps);
    bytes = std::max(bytes, plan.device_bytes());
  }
  return {{"device", device.name},
          {"software", device.is_software()},
          {"steps", steps},
          {"device_bytes", bytes},
          {"passes", list}};
}

// On the CPU even this fits, but a run cuts it up as it would anywhere.
bool HasHugeTensor(const Plan& plan) {
  return plan.backend == Backend::kCpu &&
         std::ranges::any_of(plan.arenas, [](const Plan::Arena& arena) {
           return arena.bytes > DeviceLimits().max_binding_bytes;
         });
}

void Print(const std::vector<PassPlan>& passes, const DeviceInfo& device, ExplainFormat format) {
  for (int number = 1; const auto& [blocks, plan] : passes) {
    std::cout << (number > 1 ? "\n" : "") << (format == ExplainFormat::kText ? "" : "// ")
              << DescribePass(passes, number);
    Print(plan, device, format);
    ++number;
  }
}

}  // namespace

absl::Status Explain(const JobOptions& options, ExplainFormat format) {
  WK_ASSIGN_OR_RETURN(const Job job, LoadKnownJob(options));
  WK_ASSIGN_OR_RETURN(const Device device, OpenDeviceToPlan(options.device));
  if (format == ExplainFormat::kGlsl && device.info().kind == DeviceKind::kCpu)
    return Invalid("the device cpu runs no GLSL; choose a Vulkan device, or leave out --device");
  const absl::StatusOr<Plan> plan = PlanFor(*job.graph, device, job.options);
  const auto print = [&](const auto& work) {
    const auto latency = [&] {
      return LatencyOf(job, device, options.block_seconds.value_or(kUsualBlockSeconds));
    };
    if (format == ExplainFormat::kJson) {
      Json json = ToJson(work, device.info());
      json["latency"] = ToJson(latency());
      std::cout << json.dump(2) << "\n";
    }
    if (format != ExplainFormat::kJson) Print(work, device.info(), format);
    if (format == ExplainFormat::kText) std::cout << Describe(latency());
  };
  const bool must_split = plan.ok() ? plan->device_bytes() > job.memory.value_or(INT64_MAX)
                                    : absl::IsResourceExhausted(plan.status());
  if (must_split || (plan.ok() && HasHugeTensor(*plan))) {
    WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job));
    const absl::StatusOr<std::vector<PassPlan>> passes =
        Blockwise(*job.graph, device, BlockOptionsOf(job)).Plans(signature.inputs);
    const auto is_cut = [](const PassPlan& pass) { return pass.blocks > 1; };
    if (must_split || (passes.ok() && std::ranges::any_of(*passes, is_cut))) {
      if (passes.ok()) print(*passes);
      return passes.status();
    }
  }
  if (plan.ok()) print(*plan);
  return plan.status();
}

}  // namespace wavekiln::cli

#include "wavekiln/c.h"

#include <algorithm>

#include "job.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/graphs/builtin.h"

// NOLINTBEGIN(readability-identifier-naming)
struct wk_graph {
  std::shared_ptr<const wavekiln::Graph> graph;
  wavekiln::Attrs params = {};
};
struct wk_device {
  wavekiln::Device device;
};
struct wk_job {
  wavekiln::c::Job job;
};
struct wk_live {
  std::shared_ptr<const wavekiln::Graph> graph;
  wavekiln::LiveRun run;
  bool has_failed = false;
};
// NOLINTEND(readability-identifier-naming)

namespace wavekiln::c {
namespace {

thread_local std::string failure;
thread_local const char* last_error = "";

// Runs the body of a call, unless one of the pointers that it needs is null.
wk_status Called(std::initializer_list<const void*> needed,
                 absl::FunctionRef<absl::Status()> body) try {
  const absl::Status status =
      std::ranges::count(needed, nullptr) > 0 ? Invalid("an argument is NULL") : body();
  if (status.ok()) return WK_OK;
  last_error = (failure = absl::StrCat(status.message())).c_str();
  return absl::IsInvalidArgument(status)     ? WK_INVALID
         : absl::IsResourceExhausted(status) ? WK_PAST_LIMIT
         : absl::IsUnimplemented(status)     ? WK_UNSUPPORTED
                                             : WK_FAILED;
} catch (const std::bad_alloc&) {
  last_error = "the host is out of memory";
  return WK_PAST_LIMIT;
} catch (...) {
  last_error = "the system refused a thread, or this is a bug in wavekiln";
  return WK_FAILED;
}

template <typename Handle, typename Make>
wk_status Made(Handle** handle, std::initializer_list<const void*> needed, const Make& make) {
  if (handle != nullptr) *handle = nullptr;
  return Called(needed, [&]() -> absl::Status {
    if (handle == nullptr) return Invalid("an argument is NULL");
    WK_ASSIGN_OR_RETURN(Handle made, make());
    *handle = new Handle(std::move(made));
    return absl::OkStatus();
  });
}

absl::StatusOr<wk_graph> Shared(absl::StatusOr<Graph> graph) {
  WK_RETURN_IF_ERROR(graph.status());
  return wk_graph{std::make_shared<const Graph>(*std::move(graph))};
}

const std::string& NameOf(const GraphData::Input& input) { return input.spec.name; }
const std::string& NameOf(const GraphData::Output& output) { return output.name; }

template <typename Port>
constexpr const char* kKind = std::is_same_v<Port, GraphData::Input> ? "input" : "output";

template <typename Port>
const char* NameAt(const std::vector<Port>& ports, int number) {
  return number >= 0 && number < std::ssize(ports) ? NameOf(ports[number]).c_str() : nullptr;
}

template <typename Port>
absl::StatusOr<std::string> CheckedName(const std::vector<Port>& ports, int number) {
  if (const char* name = NameAt(ports, number)) return name;
  return Invalid("the graph has no ", kKind<Port>, " ", number);
}

template <typename Port, typename T>
absl::StatusOr<std::map<std::string, T>> ByName(const std::vector<Port>& ports,
                                                const DLTensor* tensors, int count,
                                                absl::StatusOr<T> (*convert)(const DLTensor&)) {
  if (count != std::ssize(ports) || (count > 0 && tensors == nullptr))
    return Invalid("the graph needs a tensor for each ", kKind<Port>, ", and has ", ports.size());
  std::map<std::string, T> named;
  for (const Port& port : ports) {
    WK_ASSIGN_OR_RETURN(
        T value, Within(absl::StrCat(kKind<Port>, " '", NameOf(port), "'"), convert(*tensors++)));
    named.emplace(NameOf(port), std::move(value));
  }
  return named;
}

absl::StatusOr<wk_live> Started(const wk_graph& graph, const Device& device, const DLTensor* inputs,
                                int count) {
  const GraphData& data = graph.graph->data();
  WK_ASSIGN_OR_RETURN(const TypeMap types, ByName(data.inputs, inputs, count, TypeOfDlpack));
  LiveOptions options = {.input = {}, .block = {}, .run = {.params = graph.params}};
  for (const GraphData::Input& input : data.inputs) {
    const std::string& name = NameOf(input);
    if (const DLTensor& given = *inputs++; given.data != nullptr) {
      WK_ASSIGN_OR_RETURN(const DlpackElements elements,
                          Within("input '" + name + "'", DlpackElements::Of(given)));
      options.other_inputs.emplace(name, TensorSource::Of(elements.Copy()));
    } else if (options.input.empty()) {
      std::tie(options.input, options.block) = std::tie(name, types.at(name));
    } else {
      options.more_blocks.emplace(name, types.at(name));
    }
  }
  if (options.input.empty()) return Invalid("no input grows, since each has data");
  WK_ASSIGN_OR_RETURN(LiveRun run, LiveRun::Create(*graph.graph, device, std::move(options)));
  return wk_live{graph.graph, std::move(run)};
}

// After a failure of its work, a live run can only be destroyed.
absl::Status Advanced(wk_live& live, absl::FunctionRef<absl::Status()> work) {
  if (std::exchange(live.has_failed, true))
    return Invalid("an earlier call on this run has failed");
  WK_RETURN_IF_ERROR(work());
  live.has_failed = false;
  return absl::OkStatus();
}

}  // namespace

// With C's linkage, these are the header's functions.
extern "C" {

const char* wk_version() { return WAVEKILN_VERSION; }
const char* wk_last_error() { return last_error; }

wk_status wk_graph_load(const char* name, wk_graph** graph) {
  return Made(graph, {name}, [&] {
    return Shared(BuiltinGraphs().contains(name) ? LoadBuiltinGraph(name)
                                                 : LoadGraph(name, StandardOps()));
  });
}

wk_status wk_graph_parse(const char* json, wk_graph** graph) {
  return Made(graph, {json}, [&] { return Shared(ParseGraph(json, StandardOps())); });
}

wk_status wk_graph_set(wk_graph* graph, const char* parameter, const char* value) {
  return Called({graph, parameter, value}, [&] {
    const auto& known = graph->graph->data().params;
    if (!known.contains(parameter) && parameter != std::string("rate"))
      return UnknownName("parameter", parameter, KeysOf(known));
    WK_ASSIGN_OR_RETURN(Attr parsed, Within(parameter, ParseAttr(value)));
    graph->params.insert_or_assign(parameter, std::move(parsed));
    return absl::OkStatus();
  });
}

const char* wk_graph_input(const wk_graph* graph, int number) {
  return graph != nullptr ? NameAt(graph->graph->data().inputs, number) : nullptr;
}

const char* wk_graph_output(const wk_graph* graph, int number) {
  return graph != nullptr ? NameAt(graph->graph->data().outputs, number) : nullptr;
}

wk_status wk_device_open(const char* selector, wk_device** device) {
  return Made(device, {}, [&]() -> absl::StatusOr<wk_device> {
    WK_ASSIGN_OR_RETURN(
        Device opened,
        Device::Open({.selector = selector != nullptr ? selector : DefaultSelector()}));
    return wk_device{std::move(opened)};
  });
}

const char* wk_device_name(const wk_device* device) {
  return device != nullptr ? device->device.info().name.c_str() : nullptr;
}

wk_status wk_compile(const wk_graph* graph, const wk_device* device, const DLTensor* inputs,
                     int input_count, wk_job** job) {
  return Made(job, {graph, device}, [&]() -> absl::StatusOr<wk_job> {
    WK_ASSIGN_OR_RETURN(const TypeMap types,
                        ByName(graph->graph->data().inputs, inputs, input_count, TypeOfDlpack));
    WK_ASSIGN_OR_RETURN(Job compiled,
                        Job::Create(graph->graph, device->device, types, graph->params));
    return wk_job{std::move(compiled)};
  });
}

wk_status wk_job_output(const wk_job* job, int number, DLTensor* output) {
  return Called({job, output}, [&] {
    WK_ASSIGN_OR_RETURN(const std::string name,
                        CheckedName(job->job.graph().data().outputs, number));
    *output = DlpackOf(job->job.signature().outputs.at(name));
    return absl::OkStatus();
  });
}

wk_status wk_run(wk_job* job, const DLTensor* inputs, int input_count, const DLTensor* outputs,
                 int output_count) {
  return Called({job}, [&] {
    const GraphData& data = job->job.graph().data();
    WK_ASSIGN_OR_RETURN(const ElementsMap sources,
                        ByName(data.inputs, inputs, input_count, DlpackElements::Of));
    WK_ASSIGN_OR_RETURN(const ElementsMap targets,
                        ByName(data.outputs, outputs, output_count, DlpackElements::Of));
    return job->job.Run(sources, targets);
  });
}

wk_status wk_live_start(const wk_graph* graph, const wk_device* device, const DLTensor* inputs,
                        int input_count, wk_live** live) {
  return Made(live, {graph, device},
              [&] { return Started(*graph, device->device, inputs, input_count); });
}

wk_status wk_live_push(wk_live* live, int input, const DLTensor* samples) {
  return Called({live, samples}, [&] {
    WK_ASSIGN_OR_RETURN(const std::string name, CheckedName(live->graph->data().inputs, input));
    WK_ASSIGN_OR_RETURN(const DlpackElements elements,
                        Within("the samples", DlpackElements::Of(*samples)));
    return Advanced(*live, [&] { return live->run.PushTo(name, elements.Copy()); });
  });
}

wk_status wk_live_take(wk_live* live, int output, DLManagedTensor** results) {
  if (results != nullptr) *results = nullptr;
  return Called({live, results}, [&] {
    WK_ASSIGN_OR_RETURN(const std::string name, CheckedName(live->graph->data().outputs, output));
    return Advanced(*live, [&] {
      WK_ASSIGN_OR_RETURN(std::optional<Tensor> taken, live->run.Take(name));
      if (!taken) return absl::OkStatus();
      void* const data = taken->mutable_bytes().data();
      *results = ExportDlpack(taken->type(), data, taken->storage());
      return absl::OkStatus();
    });
  });
}

wk_status wk_live_finish(wk_live* live) {
  return Called({live}, [&] { return Advanced(*live, [&] { return live->run.Finish(); }); });
}

void wk_graph_free(wk_graph* graph) { delete graph; }
void wk_device_free(wk_device* device) { delete device; }
void wk_job_free(wk_job* job) { delete job; }
void wk_live_free(wk_live* live) { delete live; }

}  // extern "C"

}  // namespace wavekiln::c

// Runs in blocks: on files and large arrays, live, and as tasks for a cluster.

#include <atomic>
#include <cstring>
#include <mutex>

#include "core.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/partition.h"
#include "wavekiln/tools/jobs/job.h"

namespace wavekiln::python {
namespace {

using Box = std::pair<Shape, Shape>;  // A region's start and shape.
Box BoxOf(const Region& region) { return {region.start, region.shape}; }

// Something that one thread at a time may use.
template <typename T>
struct Locked {
  template <typename... Args>
  explicit Locked(DeviceKind kind, Args&&... args)
      : kind(kind), object(std::forward<Args>(args)...) {}

  template <typename Function>
  auto Use(Function function) {
    const Working working(kind);
    const std::lock_guard lock(mutex);
    return function(object);
  }

  DeviceKind kind;
  T object;
  std::mutex mutex;
  std::atomic<int64_t> peak = 0;  // Of its device memory; it can be read while it is in use.
};

TensorSource SourceOf(const TensorType& type, const Bytes& bytes) {
  return TensorSource::Flat(
      type, [bytes, from = bytes.For(type).data()](int64_t offset, std::span<std::byte> part) {
        std::memcpy(part.data(), from + offset, part.size());
        return absl::OkStatus();
      });
}

// The source, its sample rate, warnings, and where the file's axes are in the source if it is
// arranged.
auto OpenFile(const Graph& graph, const std::string& input, const std::string& path,
              const std::string& format, int64_t channels, bool iq) {
  const std::vector<InputSpec> inputs = InputsOf(graph);
  const auto spec = std::ranges::find(inputs, input, &InputSpec::name);
  if (spec == inputs.end()) Must(UnknownName("input", input, NamesOf(inputs)));
  if (channels < 1 || channels > 1 << 16)
    Must(Invalid("channels must be from 1 to 65536, not ", channels));
  const InputOptions options = {format, channels, iq};
  InputFile file = Must(OpenInput(graph, *spec, path, options));
  Must(CheckRate(*spec, path, file.rate));
  for (const std::string& warning : file.used.DescribeOthers(options))
    file.warnings.push_back(warning);
  return std::tuple(file.source, file.rate, file.warnings,
                    file.arrangement ? file.arrangement->places : std::vector<int>());
}

// Lets Ctrl-C through. The exception stays set, to be raised once the run has wound down.
absl::Status CheckSignals(double) {
  const py::gil_scoped_acquire held;
  return PyErr_CheckSignals() == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

void RunBlockwise(Locked<Blockwise>& runner, const SourceMap& inputs, const py::dict& params,
                  const std::map<std::string, std::pair<TensorType, Bytes>>& outputs,
                  const std::vector<std::string>& varying, bool varies_in_batch) {
  SinkMap sinks;
  for (const auto& [name, output] : outputs) {
    const auto& [type, bytes] = output;
    sinks[name].write = WriterInto(bytes.For(type, /*writes=*/true).data(), type.shape);
  }
  const absl::Status status = runner.Use([&, attrs = ToAttrs(params)](Blockwise& blockwise) {
    blockwise.set_params(attrs);
    absl::Status outcome = blockwise.RunSharing(
        inputs, sinks, {varying, varies_in_batch ? Varying::Axis::kFirst : Varying::Axis::kLast});
    runner.peak = blockwise.peak_device_bytes();
    return outcome;
  });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  Must(status);
}

// With its notices.
auto StartLive(const OpenDevice& on, const Graph& graph, const std::string& input,
               const TypeMap& blocks, const SourceMap& others, const py::dict& params,
               const TensorMap& controls) {
  const auto notices = std::make_shared<std::vector<std::string>>();
  LiveOptions options = {input, blocks.at(input), others, {}, {ToAttrs(params)}, blocks, controls};
  options.run.on_notice = [notices](const std::string& notice) { notices->push_back(notice); };
  const Working working(on.kind);
  OnDevice<Locked<LiveRun>> run(
      new Locked<LiveRun>(on.kind, Must(LiveRun::Create(graph, on.device, options))));
  return std::pair(std::move(run), *notices);
}

py::dict Describe(const Partition& partition) {
  const Program& program = partition.program();
  py::dict inputs;
  py::list types;
  for (const Program::Node& node : program.nodes) {
    if (const auto* input = node.as<prim::Input>()) inputs[py::str(input->name)] = types.size();
    types.append(node.type);
  }
  const auto named = [](const std::vector<Program::Named>& values) {
    py::list list;
    for (const auto& [name, value] : values) list.append(py::make_tuple(name, value));
    return list;
  };
  py::list passes;
  for (const Pass& pass : partition.passes())
    passes.append(py::make_tuple(pass.patch, pass.stored, pass.folds));
  py::list tasks;
  for (const Partition::Task& task : partition.tasks()) {
    py::list reads;
    for (const auto& [name, read] : task.reads)
      reads.append(py::make_tuple(read.value, BoxOf(read.region)));
    tasks.append(py::make_tuple(task.pass, BoxOf(task.patch), reads, task.follows));
  }
  using py::literals::operator""_a;
  return py::dict("types"_a = types, "inputs"_a = inputs, "outputs"_a = named(program.outputs),
                  "checks"_a = named(program.checks), "passes"_a = passes, "tasks"_a = tasks);
}

auto RunTask(const Partition& partition, int number, const std::vector<Tensor>& reads,
             const TensorMap& carried, Locked<BlockRunner>& runner) {
  const Partition::Task& task = partition.tasks().at(number);
  TensorMap named;
  for (const auto& [name, read] : task.reads) named.emplace(name, reads.at(named.size()));
  const Partition::Result result = Must(runner.Use([&](BlockRunner& own) {
    auto outcome = partition.Run(task, named, carried, own);
    runner.peak = own.peak_bytes();
    return outcome;
  }));
  return std::tuple(result.stored, result.totals, result.carried);
}

Tensor FinishFold(const Partition& partition, int fold,
                  const std::vector<std::pair<int, std::vector<Tensor>>>& parts) {
  std::vector<std::pair<Region, std::vector<Tensor>>> totals;
  for (const auto& [task, fields] : parts)
    totals.emplace_back(partition.tasks().at(task).patch, fields);
  return partition.Finish(fold, totals);
}

}  // namespace

void BindBlocks(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> released;
  module.def("open_file", OpenFile, released);
  py::class_<TensorSource>(module, "Source")
      .def(py::init(&SourceOf))
      .def_readonly("type", &TensorSource::type)
      .def(
          "read",
          [](const TensorSource& source, const Shape& start, const Shape& shape) {
            return Must(source.read({start, shape}));
          },
          released);

  using Blocks = Locked<Blockwise>;
  py::class_<Blocks, OnDevice<Blocks>>(module, "Blockwise")
      .def(py::init([](const OpenDevice& on, const Graph& graph) {
             CheckNotLost(on.kind);
             return new Blocks(on.kind, graph, on.device, BlockOptions{.progress = CheckSignals});
           }),
           py::keep_alive<1, 3>())
      .def_property_readonly("device_bytes",
                             [](const Blocks& runner) { return runner.peak.load(); })
      .def("run", RunBlockwise);

  using Live = Locked<LiveRun>;
  module.def("start_live", StartLive);  // Its caller keeps the graph.
  py::class_<Live, OnDevice<Live>>(module, "LiveRun")
      .def("set", [](Live& live, const std::string& name,
                     const Tensor& value) { Must(live.object.Set(name, value)); })
      .def("latencies", [](Live& live) { return live.Use(std::mem_fn(&LiveRun::Latencies)); })
      .def("push",
           [](Live& live, const std::string& input, const Tensor& block) {
             Must(live.Use([&](LiveRun& run) { return run.PushTo(input, block); }));
           })
      .def("finish", [](Live& live) { Must(live.Use(std::mem_fn(&LiveRun::Finish))); })
      .def("take", [](Live& live, const std::string& name) {
        return Must(live.Use([&](LiveRun& run) { return run.Take(name); }));
      });

  py::class_<Locked<BlockRunner>, OnDevice<Locked<BlockRunner>>>(module, "TaskRunner")
      .def(py::init([](const OpenDevice& on) {
        CheckNotLost(on.kind);
        return new Locked<BlockRunner>(
            on.kind, on.device,
            Budget{on.device.info().limits, true, on.device.info().memory_bytes / 2,
                   RecallOf(on.device.backend())});
      }))
      .def_property_readonly("device_bytes",
                             [](const Locked<BlockRunner>& runner) { return runner.peak.load(); });
  py::class_<Partition>(module, "Partition")
      .def(py::init(
          [](const Graph& graph, const TypeMap& types, const py::dict& params, int64_t bytes) {
            return Must(Partition::Create(graph, {{}, types, ToAttrs(params)}, bytes));
          }))
      .def("describe", Describe)
      .def("run", RunTask)
      .def("finish", FinishFold, released);
}

}  // namespace wavekiln::python

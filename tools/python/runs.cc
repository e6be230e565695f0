// Devices, their tensors, and compiled graphs.

#include "core.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/backends.h"
#include "wavekiln/tools/jobs/descriptions.h"

namespace wavekiln::python {
namespace {

using Strides = std::map<std::string, std::vector<int64_t>>;

struct Runner {
  const Signature& signature() const { return executable.plan().signature; }

  // Arrays come in the signature's order. They are read and written where they are, as far as the
  // device can.
  void Run(const std::vector<Bytes>& inputs, const std::vector<Bytes>& outputs) {
    const Working working(kind);
    const Plan& plan = executable.plan();
    const auto given = [](const std::vector<Bytes>& arrays, const TypeMap& types,
                          const std::string& name) -> const Bytes& {
      return arrays.at(std::distance(types.begin(), types.find(name)));
    };
    backend::HostPorts ports;
    for (const auto& [name, region] : plan.inputs) {
      const TensorType& type = signature().inputs.at(name);
      const Bytes& array = given(inputs, signature().inputs, name);
      const auto layout = plan.placement.inputs.find(name);
      ports.inputs.emplace_back(std::shared_ptr<void>(), layout != plan.placement.inputs.end()
                                                             ? array.Lowest(type, layout->second)
                                                             : array.For(type).data());
    }
    for (const auto& [name, region] : plan.outputs) {
      ports.outputs.push_back(given(outputs, signature().outputs, name)
                                  .For(signature().outputs.at(name), /*writes=*/true)
                                  .data());
    }
    Must(executable.loaded().Run(ports));
  }

  std::vector<DeviceTensor> Enqueue(OpenDevice& on, const std::vector<DeviceTensor>& inputs) {
    const Working working(kind);
    DeviceTensorMap sources;
    for (const auto& [name, type] : signature().inputs)
      sources.emplace(name, inputs.at(sources.size()));
    const DeviceTensorMap targets = Must(executable.AllocateOutputs(on.stream));
    Must(executable.Enqueue(on.stream, sources, targets));
    std::vector<DeviceTensor> results;
    for (const auto& [name, tensor] : targets) results.push_back(tensor);
    return results;
  }

  Executable executable;
  DeviceKind kind;
};

OnDevice<Runner> MakeRunner(const OpenDevice& on, const Graph& graph, const TypeMap& types,
                            const py::dict& params, const Strides& strides) {
  CompileOptions options = {.inputs = types, .params = ToAttrs(params)};
  for (const auto& [name, own] : strides) {
    const Shape& shape = types.at(name).shape;
    int64_t lead = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      lead -= std::min<int64_t>(own.at(axis), 0) * (shape[axis] - 1);
    options.placement.inputs[name] = Layout::Of(shape, own, lead);
  }
  const Working working(on.kind);
  return OnDevice<Runner>(new Runner{Must(Compile(graph, on.device, options)), on.kind});
}

OnDevice<OpenDevice> Open(const std::string& selector, int threads) {
  const Working working(NamesCpu(selector) ? DeviceKind::kCpu : DeviceKind::kOther);
  OnDevice<OpenDevice> on(
      new OpenDevice{Must(Device::Open({.selector = selector, .threads = threads}))});
  if (on->kind != DeviceKind::kCpu) NoteVulkan();
  return on;
}

std::vector<DeviceInfo> List(bool takes_cpu) {
  const Working working(DeviceKind::kOther);
  NoteVulkan();
  return Must(takes_cpu ? ListAllDevices() : ListDevices());
}

// What does not fit the device is run in blocks.
std::string Explain(const OpenDevice& on, const Graph& graph, const TypeMap& types,
                    const py::dict& params) {
  const absl::StatusOr<Plan> plan =
      PlanFor(graph, on.device, {.inputs = types, .params = ToAttrs(params)});
  if (!absl::IsResourceExhausted(plan.status())) return DescribePlan(Must(plan), on.device.info());
  const std::vector<PassPlan> passes =
      Must(Blockwise(graph, on.device, {.params = ToAttrs(params)}).Plans(types));
  std::string text;
  for (int number = 1; const PassPlan& pass : passes)
    text += DescribePass(passes, number++) + DescribePlan(pass.plan, on.device.info());
  return text;
}

}  // namespace

void BindRuns(py::module_& module) {
  module.def("devices", List);
  module.def("default_selector", DefaultSelector);
  py::class_<DeviceInfo>(module, "DeviceInfo")
      .def_readonly("index", &DeviceInfo::index)
      .def_readonly("name", &DeviceInfo::name)
      .def_readonly("memory_bytes", &DeviceInfo::memory_bytes)
      .def_property_readonly("is_software", &DeviceInfo::is_software)
      .def_property_readonly("is_cpu",
                             [](const DeviceInfo& info) { return info.kind == DeviceKind::kCpu; })
      .def("__repr__", [](const DeviceInfo& info) { return DescribeDevice(info, false); });
  py::class_<DeviceTensor, OnDevice<DeviceTensor>>(module, "DeviceTensor")
      .def_property_readonly("type", &DeviceTensor::type);
  module.def("open_device", Open);
  py::class_<OpenDevice, OnDevice<OpenDevice>>(module, "Device")
      .def_property_readonly("info", [](const OpenDevice& on) { return on.device.info(); })
      .def_property_readonly("pipelines",
                             [](const OpenDevice& on) { return on.device.counters().pipelines; })
      .def_property(
          "threads", [](const OpenDevice& on) { return on.device.threads(); },
          [](const OpenDevice& on, int threads) { Must(on.device.SetThreads(threads)); })
      .def("check_not_forked", [](const OpenDevice& on) { CheckNotLost(on.kind); })
      .def("compile", MakeRunner)
      .def("explain", Explain)
      .def("upload",
           [](OpenDevice& on, const TensorType& type, const Bytes& bytes) {
             const Working working(on.kind);
             DeviceTensor tensor = Must(DeviceTensor::Allocate(on.device, type));
             Must(on.stream.Upload(bytes.For(type).data(), 0, tensor));
             return tensor;
           })
      .def("download",
           [](OpenDevice& on, const DeviceTensor& tensor, const Bytes& bytes) {
             const Working working(on.kind);
             Must(on.stream.Synchronize());  // Then it may need no staging.
             Must(on.stream.Download(tensor, bytes.For(tensor.type(), /*writes=*/true).data(), 0));
             Must(on.stream.Synchronize());
           })
      .def("synchronize", [](OpenDevice& on) {
        const Working working(on.kind);
        Must(on.stream.Synchronize());
      });
  py::class_<Runner, OnDevice<Runner>>(module, "Runner")
      .def_property_readonly("inputs",
                             [](const Runner& runner) { return runner.signature().inputs; })
      .def_property_readonly("outputs",
                             [](const Runner& runner) { return runner.signature().outputs; })
      .def_property_readonly("device_bytes",
                             [](const Runner& runner) { return runner.executable.device_bytes(); })
      .def("run", &Runner::Run)
      .def("enqueue", &Runner::Enqueue);
}

}  // namespace wavekiln::python

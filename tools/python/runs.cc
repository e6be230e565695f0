// Devices, their tensors, and compiled graphs.

#include <mutex>

#include "core.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"

namespace wavekiln::python {
namespace {

class Runner {
 public:
  Runner(const Device& device, Executable executable)
      : stream_(device), executable_(std::move(executable)) {}

  const Executable& executable() const { return executable_; }
  const Signature& signature() const { return executable_.plan().signature; }

  // In both, tensors are in the signature's order.
  void Run(const std::vector<Bytes>& inputs, const std::vector<Bytes>& outputs) {
    const std::lock_guard lock(mutex_);
    if (targets_.empty()) {
      for (const auto& [name, type] : signature().inputs)
        sources_[name] = Must(DeviceTensor::Allocate(stream_.device(), type));
      targets_ = Must(executable_.AllocateOutputs(stream_));
    }
    for (size_t i = 0; const auto& [name, tensor] : sources_)
      Must(stream_.Upload(inputs.at(i++).For(tensor.type()).data(), 0, tensor));
    std::vector<std::byte*> places;
    for (const auto& [name, tensor] : targets_)
      places.push_back(outputs.at(places.size()).For(tensor.type(), /*writes=*/true).data());
    absl::Status status = executable_.Enqueue(stream_, sources_, targets_);
    for (size_t i = 0; const auto& [name, tensor] : targets_)
      status.Update(stream_.Download(tensor, places[i++], 0));
    status.Update(stream_.Synchronize());
    Must(status);
  }

  std::vector<DeviceTensor> Enqueue(OpenDevice& on, const std::vector<DeviceTensor>& inputs) {
    DeviceTensorMap sources;
    for (const auto& [name, type] : signature().inputs)
      sources.emplace(name, inputs.at(sources.size()));
    const DeviceTensorMap targets = Must(executable_.AllocateOutputs(on.stream));
    Must(executable_.Enqueue(on.stream, sources, targets));
    std::vector<DeviceTensor> results;
    for (const auto& [name, tensor] : targets) results.push_back(tensor);
    return results;
  }

 private:
  std::mutex mutex_;
  Stream stream_;
  Executable executable_;
  DeviceTensorMap sources_;
  DeviceTensorMap targets_;
};

OnDevice<Runner> MakeRunner(const OpenDevice& on, const Graph& graph, const TypeMap& types,
                            const py::dict& params) {
  const CompileOptions options = {.inputs = types, .params = ToAttrs(params)};
  const Working working;
  return OnDevice<Runner>(new Runner(on.device, Must(Compile(graph, on.device, options))));
}

OnDevice<OpenDevice> Open(const std::string& selector) {
  NoteDevice();
  return OnDevice<OpenDevice>(new OpenDevice{Must(Device::Open({.selector = selector}))});
}

}  // namespace

void BindRuns(py::module_& module) {
  const py::call_guard<Working> working;
  module.def(
      "devices",
      [] {
        NoteDevice();
        return Must(ListDevices());
      },
      working);
  py::class_<DeviceInfo>(module, "DeviceInfo")
      .def_readonly("index", &DeviceInfo::index)
      .def_readonly("name", &DeviceInfo::name)
      .def_readonly("memory_bytes", &DeviceInfo::memory_bytes)
      .def_property_readonly("is_software", &DeviceInfo::is_software)
      .def("__repr__", [](const DeviceInfo& info) { return cli::DescribeDevice(info, false); });
  py::class_<DeviceTensor, OnDevice<DeviceTensor>>(module, "DeviceTensor")
      .def_property_readonly("type", &DeviceTensor::type);
  module.def("open_device", Open, working);
  py::class_<OpenDevice, OnDevice<OpenDevice>>(module, "Device")
      .def_property_readonly("info", [](const OpenDevice& on) { return on.device.info(); })
      .def_property_readonly("pipelines",
                             [](const OpenDevice& on) { return on.device.counters().pipelines; })
      .def("compile", MakeRunner)
      .def("explain",
           [](const OpenDevice& on, const Graph& graph, const TypeMap& types,
              const py::dict& params) {
             return cli::DescribePlan(Must(MakePlan(graph, on.device.info().limits,
                                                    {.inputs = types, .params = ToAttrs(params)})),
                                      on.device.info());
           })
      .def(
          "upload",
          [](OpenDevice& on, const TensorType& type, const Bytes& bytes) {
            DeviceTensor tensor = Must(DeviceTensor::Allocate(on.device, type));
            Must(on.stream.Upload(bytes.For(type).data(), 0, tensor));
            return tensor;
          },
          working)
      .def(
          "download",
          [](OpenDevice& on, const DeviceTensor& tensor, const Bytes& bytes) {
            Must(on.stream.Download(tensor, bytes.For(tensor.type(), /*writes=*/true).data(), 0));
            Must(on.stream.Synchronize());
          },
          working)
      .def(
          "synchronize", [](OpenDevice& on) { Must(on.stream.Synchronize()); }, working);
  py::class_<Runner, OnDevice<Runner>>(module, "Runner")
      .def_property_readonly("inputs",
                             [](const Runner& runner) { return runner.signature().inputs; })
      .def_property_readonly("outputs",
                             [](const Runner& runner) { return runner.signature().outputs; })
      .def_property_readonly(
          "device_bytes", [](const Runner& runner) { return runner.executable().device_bytes(); })
      .def("run", &Runner::Run, working)
      .def("enqueue", &Runner::Enqueue, working);
}

}  // namespace wavekiln::python

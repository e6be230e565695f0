// Device tensors as capsules of DLPack.

#include "wavekiln/runtime/api/dlpack.h"

#include "core.h"

namespace wavekiln::python {
namespace {

// Whoever takes the tensor renames the capsule, and later calls the deleter, on any thread.
constexpr char kUntaken[] = "dltensor";

DLManagedTensor* OnHost(OpenDevice& on, const DeviceTensor& tensor, bool copies) {
  const Working working(on.kind);
  Must(on.stream.Synchronize());
  if (!copies && tensor.memory() != nullptr)
    return ExportDlpack(tensor.type(), tensor.memory()->host_bytes() + tensor.offset(),
                        tensor.memory());
  const Tensor copy = Must(on.stream.Download(tensor));
  return ExportDlpack(copy.type(), copy.storage().get(), copy.storage());
}

py::capsule Export(OpenDevice& on, const DeviceTensor& tensor, bool copies) {
  return py::capsule{OnHost(on, tensor, copies), kUntaken, [](PyObject* capsule) {
                       if (PyCapsule_IsValid(capsule, kUntaken) == 0) return;
                       auto* managed =
                           static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kUntaken));
                       managed->deleter(managed);
                     }};
}

}  // namespace

void BindDlpack(py::module_& module) { module.def("to_dlpack", Export); }

}  // namespace wavekiln::python

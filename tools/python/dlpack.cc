// Device tensors as capsules of DLPack.

#include "wavekiln/runtime/api/dlpack.h"

#include "core.h"

namespace wavekiln::python {
namespace {

// Whoever takes the tensor renames the capsule, and later calls the deleter, on any thread.
constexpr char kUntaken[] = "dltensor";

struct Exported {
  DLManagedTensor managed;
  Shape shape;
  std::shared_ptr<const void> owner;
};

py::capsule Export(OpenDevice& on, const DeviceTensor& tensor, bool copies) {
  auto exported = std::make_unique<Exported>(Exported{{}, tensor.shape(), tensor.memory()});
  DLTensor& view = exported->managed.dl_tensor;
  {
    const Working working(on.kind);
    Must(on.stream.Synchronize());
    if (copies || tensor.memory() == nullptr) {
      const Tensor copy = Must(on.stream.Download(tensor));
      view.data = copy.storage().get();
      exported->owner = copy.storage();
    } else {
      view.data = tensor.memory()->host_bytes() + tensor.offset();
    }
  }
  view.device = {kDLCPU, 0};
  view.ndim = tensor.type().rank();
  view.dtype = DlpackTypeOf(tensor.dtype());
  view.shape = exported->shape.data();
  exported->managed.manager_ctx = exported.get();
  exported->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Exported*>(self->manager_ctx);
  };
  return py::capsule{&exported.release()->managed, kUntaken, [](PyObject* capsule) {
                       if (PyCapsule_IsValid(capsule, kUntaken) == 0) return;
                       auto* managed =
                           static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kUntaken));
                       managed->deleter(managed);
                     }};
}

}  // namespace

void BindDlpack(py::module_& module) { module.def("to_dlpack", Export); }

}  // namespace wavekiln::python

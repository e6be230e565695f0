// What the parts of the extension module share. Arrays cross as plain bytes beside their types, so
// the module does not depend on a version of NumPy.

#ifndef WAVEKILN_TOOLS_PYTHON_CORE_H_
#define WAVEKILN_TOOLS_PYTHON_CORE_H_

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/wavekiln.h"

namespace wavekiln::python {

namespace py = pybind11;

// These throw what becomes a Python exception.
void Must(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// A Vulkan driver's threads and locks do not survive a fork. So once one has been used, a child
// neither uses nor destroys what is on a Vulkan device. The CPU goes on working.
void NoteVulkan();
bool IsLost(DeviceKind kind);
void CheckNotLost(DeviceKind kind);

inline DeviceKind KindOf(const DeviceTensor& tensor) {
  return tensor.memory() != nullptr ? tensor.memory()->device().info().kind : DeviceKind::kCpu;
}
template <typename T>
DeviceKind KindOf(const T& object) {
  return object.kind;
}

struct UnlessLost {
  template <typename T>
  void operator()(T* object) const {
    if (!IsLost(KindOf(*object))) delete object;
  }
};
template <typename T>
using OnDevice = std::unique_ptr<T, UnlessLost>;

// For the time of a call that works on a device.
struct Working {
  explicit Working(DeviceKind kind) { CheckNotLost(kind); }
  py::gil_scoped_release released;
};

// The memory of an array. It may be dropped without the GIL.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(py::handle array);
  // Its lowest byte, if it has that type and lies so.
  const std::byte* Lowest(const TensorType& type, const Layout& layout) const;
  // The rest are for a C-contiguous one.
  std::span<std::byte> For(const TensorType& type, bool writes = false) const;
  Tensor Copied(const TensorType& type) const;

 private:
  std::shared_ptr<Py_buffer> view_;
};

struct OpenDevice {
  Device device;
  Stream stream{device};
  DeviceKind kind = device.info().kind;
};

void BindGraphs(py::module_& module);
void BindRuns(py::module_& module);
void BindBlocks(py::module_& module);
void BindDlpack(py::module_& module);

Attr ToAttr(py::handle value, int depth = 0);
py::object FromAttr(const Attr& attr);
Attrs ToAttrs(const py::dict& values);

}  // namespace wavekiln::python

namespace pybind11::detail {

template <>
struct type_caster<wavekiln::python::Bytes> {
  PYBIND11_TYPE_CASTER(wavekiln::python::Bytes, const_name("ndarray"));
  bool load(handle source, bool) {
    value = wavekiln::python::Bytes(source);
    return true;
  }
};

// ("float32", (2, 3))
template <>
struct type_caster<wavekiln::TensorType> {
  PYBIND11_TYPE_CASTER(wavekiln::TensorType, const_name("Type"));
  bool load(handle source, bool) {
    auto [dtype, shape] = source.cast<std::pair<std::string, wavekiln::Shape>>();
    wavekiln::python::Must(wavekiln::CheckShape(shape));
    value = {wavekiln::python::Must(wavekiln::ParseDType(dtype)), std::move(shape)};
    return true;
  }
  static handle cast(const wavekiln::TensorType& type, return_value_policy, handle) {
    return pybind11::make_tuple(Name(type.dtype), tuple(pybind11::cast(type.shape))).release();
  }
};

}  // namespace pybind11::detail

#endif  // WAVEKILN_TOOLS_PYTHON_CORE_H_

// What the parts of the extension module share. Arrays cross as plain bytes beside their types, so
// the module does not depend on a version of NumPy.

#ifndef WAVEKILN_TOOLS_PYTHON_CORE_H_
#define WAVEKILN_TOOLS_PYTHON_CORE_H_

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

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

// A driver's threads and locks do not survive a fork. So once a device has been opened, a child
// neither uses nor destroys what is on it.
void NoteDevice();
bool IsForked();
void CheckNotForked();
struct UnlessForked {
  template <typename T>
  void operator()(T* object) const {
    if (!IsForked()) delete object;
  }
};
template <typename T>
using OnDevice = std::unique_ptr<T, UnlessForked>;

// For the time of a call that works on a device.
struct Working {
  Working() { CheckNotForked(); }
  py::gil_scoped_release released;
};

// The memory of a C-contiguous array. It may be dropped without the GIL.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(py::handle array);
  std::span<std::byte> For(const TensorType& type, bool writes = false) const;
  Tensor Copied(const TensorType& type) const;

 private:
  std::shared_ptr<Py_buffer> view_;
};

struct OpenDevice {
  Device device;
  Stream stream{device};
};

void BindGraphs(py::module_& module);
void BindRuns(py::module_& module);
void BindBlocks(py::module_& module);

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

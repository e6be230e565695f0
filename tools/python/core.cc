#include "core.h"

#include <atomic>
#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln::python {
namespace {

struct Failure {
  absl::Status status;
};

std::atomic<bool> has_vulkan = false;
std::atomic<bool> is_forked = false;

void Raise(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const Failure& failure) {
    const absl::Status& status = failure.status;
    const char* name = absl::IsResourceExhausted(status) ? "LimitError"
                       : absl::IsUnimplemented(status)   ? "UnsupportedError"
                                                         : "Error";
    const py::object text =
        py::bytes(absl::StrCat(status.message())).attr("decode")("utf-8", "replace");
    PyErr_SetObject(py::module_::import("wavekiln._errors").attr(name).ptr(), text.ptr());
  }
}

}  // namespace

void Must(const absl::Status& status) {
  if (!status.ok()) throw Failure{status};
}

void NoteVulkan() { has_vulkan = true; }
bool IsLost(DeviceKind kind) { return is_forked && kind != DeviceKind::kCpu; }
void CheckNotLost(DeviceKind kind) {
  if (IsLost(kind))
    throw std::runtime_error(
        "wavekiln cannot use Vulkan in a process that was forked after it had opened a device; "
        "start processes with multiprocessing.get_context('spawn'), fork before the first run, or "
        "use the device 'cpu'");
}

Bytes::Bytes(py::handle array) {
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), view.get(), PyBUF_STRIDES) != 0)
    throw py::error_already_set();
  view_.reset(view.release(), [](Py_buffer* taken) {
    const py::gil_scoped_acquire held;
    PyBuffer_Release(taken);
    delete taken;
  });
}

std::span<std::byte> Bytes::For(const TensorType& type, bool writes) const {
  if (view_->len != type.bytes() || PyBuffer_IsContiguous(view_.get(), 'C') == 0 ||
      (writes && view_->readonly != 0))
    Must(Invalid("the array does not suit ", ToString(type)));
  return {static_cast<std::byte*>(view_->buf), static_cast<size_t>(view_->len)};
}

const std::byte* Bytes::Lowest(const TensorType& type, const Layout& layout) const {
  const int size = SizeOf(type.dtype);
  bool suits =
      view_->itemsize == size && Shape(view_->shape, view_->shape + view_->ndim) == type.shape;
  for (int axis = 0; suits && axis < type.rank(); ++axis)
    suits = type.shape[axis] == 1 || view_->strides[axis] == layout.strides[axis] * size;
  if (!suits) Must(Invalid("the array does not lie as ", ToString(type), " was compiled for"));
  return static_cast<const std::byte*>(view_->buf) - layout.lead * size;
}

Tensor Bytes::Copied(const TensorType& type) const {
  const std::span<const std::byte> bytes = For(type);
  Tensor tensor = Tensor::Uninitialized(type);
  if (!bytes.empty()) std::memcpy(tensor.mutable_bytes().data(), bytes.data(), bytes.size());
  return tensor;
}

Attr ToAttr(py::handle value, int depth) {
  constexpr int kMostNesting = 8;
  if (py::isinstance<py::bool_>(value)) return value.cast<bool>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<Param>(value)) return value.cast<Param>();
  if (py::isinstance<Tensor>(value)) return value.cast<Tensor>();
  if (py::isinstance<py::int_>(value)) {
    if (value < py::int_(INT64_MIN) || value > py::int_(UINT64_MAX))
      Must(Invalid("an integer must fit 64 bits"));
    return value < py::int_(0) ? Attr(value.cast<int64_t>()) : Attr(value.cast<uint64_t>());
  }
  if (!py::isinstance<py::tuple>(value) || depth == kMostNesting)
    throw py::type_error("an attribute cannot be " + py::repr(value).cast<std::string>());
  Attr::List list;
  for (const py::handle element : value) list.push_back(ToAttr(element, depth + 1));
  return list;
}

py::object FromAttr(const Attr& attr) {
  if (const auto* flag = attr.get<bool>()) return py::bool_(*flag);
  if (const auto* integer = attr.get<int64_t>()) return py::int_(*integer);
  if (const auto* large = attr.get<uint64_t>()) return py::int_(*large);
  if (const auto* number = attr.get<double>()) return py::float_(*number);
  if (const auto* text = attr.get<std::string>()) return py::str(*text);
  const auto* list = attr.get<Attr::List>();
  if (list == nullptr) return py::str(attr.ToString());
  py::list elements;
  for (const Attr& element : *list) elements.append(FromAttr(element));
  return py::tuple(elements);
}

Attrs ToAttrs(const py::dict& values) {
  Attrs attrs;
  for (const auto& [name, value] : values) attrs.emplace(name.cast<std::string>(), ToAttr(value));
  return attrs;
}

PYBIND11_MODULE(_core, module) {
  os::OnForkInChild([] { is_forked = has_vulkan.load(); });
  py::register_local_exception_translator(Raise);
  module.attr("version") = WAVEKILN_VERSION;
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol())
      .def(py::init([](const TensorType& type, const Bytes& bytes) { return bytes.Copied(type); }))
      .def_property_readonly("type", &Tensor::type)
      .def_buffer([](Tensor& tensor) {
        static uint8_t nothing;
        auto* bytes = reinterpret_cast<uint8_t*>(tensor.mutable_bytes().data());
        return py::buffer_info(bytes != nullptr ? bytes : &nothing, tensor.type().bytes());
      });
  BindGraphs(module);
  BindRuns(module);
  BindBlocks(module);
  BindDlpack(module);
}

}  // namespace wavekiln::python

#include "wavekiln/graph/binder.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// The sample rate, which every graph may read without declaring it.
constexpr char kRate[] = "rate";

absl::Status CheckAmong(absl::string_view what, const std::vector<std::string>& given,
                        const std::vector<std::string>& known) {
  const std::set<std::string> lookup(known.begin(), known.end());
  for (const std::string& name : given) {
    if (!lookup.contains(name)) return UnknownName(what, name, known);
  }
  return absl::OkStatus();
}

absl::Status SetToParam(const std::string& name) {
  return Invalid("the value of the parameter '", name, "' cannot refer to a parameter");
}

}  // namespace

absl::StatusOr<Binder> Binder::Create(const GraphData& graph, const Bindings& bindings) {
  for (const auto& [name, fallback] : graph.params) {
    if (fallback && fallback->HasParam()) return SetToParam(name);
  }
  for (const auto& [name, value] : bindings.params) {
    if (value.HasParam()) return SetToParam(name);
  }
  Binder binder(graph, bindings);
  WK_RETURN_IF_ERROR(binder.CheckNames());
  for (const auto& [spec, node] : graph.inputs) {
    const auto data = bindings.inputs.find(spec.name);
    if (data == bindings.inputs.end()) continue;
    WK_RETURN_IF_ERROR(Within("input '" + spec.name + "'", binder.Match(spec, data->second)));
  }
  return binder;
}

absl::Status Binder::CheckNames() const {
  std::vector<std::string> inputs;
  std::vector<std::string> sizes;
  for (const auto& [spec, node] : graph_->inputs) {
    inputs.push_back(spec.name);
    for (const Attr& size : spec.shape.value_or(Attr::List())) {
      if (const auto* name = size.get<std::string>()) sizes.push_back(*name);
    }
  }
  std::vector<std::string> params = KeysOf(bindings_->params);
  std::erase(params, kRate);
  WK_RETURN_IF_ERROR(CheckAmong("parameter", params, KeysOf(graph_->params)));
  WK_RETURN_IF_ERROR(CheckAmong("input", KeysOf(bindings_->inputs), inputs));
  WK_RETURN_IF_ERROR(CheckAmong("open size", KeysOf(bindings_->sizes), sizes));
  return CheckAmong("output", bindings_->outputs, NamesOf(graph_->outputs));
}

absl::Status Binder::Match(const InputSpec& input, const TensorType& data) {
  const auto& dtypes = input.dtypes;
  if (!dtypes.empty() && std::count(dtypes.begin(), dtypes.end(), data.dtype) == 0) {
    const auto name = [](std::string* text, DType dtype) { *text += Name(dtype); };
    return Invalid("expected ", absl::StrJoin(dtypes, " or ", name), ", but the data is ",
                   ToString(data), "; convert the data, or change the input's dtype");
  }
  if (!input.shape) return absl::OkStatus();
  const std::string mismatch = absl::StrCat("expected the shape ", Attr(*input.shape).ToString(),
                                            ", but the data is ", ToString(data));
  if (input.shape->size() != data.shape.size()) return Invalid(mismatch);
  for (int axis = 0; axis < data.rank(); ++axis) {
    const Attr& size = (*input.shape)[axis];
    if (const auto* name = size.get<std::string>()) sizes_.emplace(*name, data.shape[axis]);
    WK_ASSIGN_OR_RETURN(const int64_t expected, SizeOf(size));
    if (expected == data.shape[axis]) continue;
    if (size.AsInteger()) return Invalid(mismatch);
    return Invalid(mismatch, ", while ", size.ToString(), " is ", expected);
  }
  return absl::OkStatus();
}

absl::StatusOr<Attr> Binder::Resolve(const Attr& value) const {
  if (const auto* list = value.get<Attr::List>()) {
    Attr::List resolved;
    for (const Attr& element : *list) {
      WK_ASSIGN_OR_RETURN(Attr next, Resolve(element));
      resolved.push_back(std::move(next));
    }
    return Attr(resolved);
  }
  const auto* param = value.get<Param>();
  if (param == nullptr) return value;
  if (const auto set = bindings_->params.find(param->name); set != bindings_->params.end()) {
    return set->second;
  }
  const auto declared = graph_->params.find(param->name);
  if (declared != graph_->params.end() && declared->second) return *declared->second;
  if (declared != graph_->params.end() || param->name == kRate) {
    const std::string doc = graph_->DocOf(param->name);
    return Invalid("the parameter '", param->name, "' has no default, so it must be set",
                   doc.empty() ? "" : ". ", doc);
  }
  return UnknownName("parameter", param->name, KeysOf(graph_->params));
}

absl::StatusOr<int64_t> Binder::SizeOf(const Attr& size) const {
  if (const auto* name = size.get<std::string>()) {
    const auto bound = sizes_.find(*name);
    if (bound != sizes_.end()) return bound->second;
    return Invalid("the size '", *name, "' is open; give the data or its shape");
  }
  WK_ASSIGN_OR_RETURN(const Attr resolved, Resolve(size));
  if (const std::optional<int64_t> number = resolved.AsInteger()) return *number;
  return Invalid("a size is an integer or a name, not ", resolved.ToString());
}

absl::StatusOr<TensorType> Binder::TypeOf(const InputSpec& input) const {
  TensorType type;
  if (const auto data = bindings_->inputs.find(input.name); data != bindings_->inputs.end()) {
    type = data->second;
  } else if (input.dtypes.size() != 1 || !input.shape) {
    return Invalid("its ", input.shape ? "dtype" : "shape", " is open; give the data or its type");
  } else {
    type.dtype = input.dtypes[0];
    for (const Attr& size : *input.shape) {
      WK_ASSIGN_OR_RETURN(type.shape.emplace_back(), SizeOf(size));
    }
  }
  WK_RETURN_IF_ERROR(CheckShape(type.shape));
  return type;
}

}  // namespace wavekiln

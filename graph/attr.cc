#include "wavekiln/graph/attr.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace wavekiln {

std::optional<double> Attr::AsNumber() const {
  if (const auto* value = get<double>()) return *value;
  if (const auto* value = get<int64_t>()) return static_cast<double>(*value);
  if (const auto* value = get<uint64_t>()) return static_cast<double>(*value);
  return std::nullopt;
}

std::optional<int64_t> Attr::AsInteger() const {
  if (const auto* value = get<int64_t>()) return *value;
  const auto* value = get<double>();
  if (value == nullptr || *value != std::trunc(*value) || std::abs(*value) >= 0x1p63) {
    return std::nullopt;
  }
  return static_cast<int64_t>(*value);
}

bool Attr::HasParam() const {
  const auto* list = get<List>();
  if (list == nullptr) return get<Param>() != nullptr;
  return std::any_of(list->begin(), list->end(), [](const Attr& a) { return a.HasParam(); });
}

std::string Attr::ToString() const {
  constexpr size_t kLongest = 60;
  if (const auto* value = get<bool>()) return *value ? "true" : "false";
  if (const auto* value = get<int64_t>()) return absl::StrCat(*value);
  if (const auto* value = get<uint64_t>()) return absl::StrCat(*value);
  if (const auto* value = get<double>()) return absl::StrFormat("%.15g", *value);
  if (const auto* value = get<Param>()) return "$" + value->name;
  if (const auto* value = get<Tensor>()) return wavekiln::ToString(value->type());
  if (const auto* value = get<std::string>()) {
    return absl::StrCat("\"", value->substr(0, kLongest),
                        value->size() > kLongest ? "...\"" : "\"");
  }
  std::string text;
  for (const Attr& element : *get<List>()) {
    if (text.size() > kLongest) return absl::StrCat("[", text, ", ...]");
    absl::StrAppend(&text, text.empty() ? "" : ", ", element.ToString());
  }
  return absl::StrCat("[", text, "]");
}

bool Attr::operator==(const Attr& other) const { return value_ == other.value_; }

}  // namespace wavekiln

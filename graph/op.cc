#include "wavekiln/graph/op.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

bool IsInteger(const Attr& value) { return value.AsInteger().has_value(); }

bool IsFinite(const Attr& value) { return std::isfinite(value.AsNumber().value_or(NAN)); }

bool Fits(AttrKind kind, const Attr& value) {
  const auto* list = value.get<Attr::List>();
  const int64_t size = value.AsInteger().value_or(-1);
  switch (kind) {
    case AttrKind::kBool:
      return value.get<bool>() != nullptr;
    case AttrKind::kInteger:
      return IsInteger(value);
    case AttrKind::kSize:
      return size >= 0 && size <= kMaxElements;
    case AttrKind::kLength:
      return size >= 1 && size <= kMaxElements;
    case AttrKind::kUnsigned:
      // A float past 2^53 may have been rounded on its way here.
      return value.get<uint64_t>() != nullptr ||
             (size >= 0 && (value.get<double>() == nullptr || size <= int64_t{1} << 53));
    case AttrKind::kNumber:
      return IsFinite(value);
    case AttrKind::kIntegers:
      return list != nullptr ? std::all_of(list->begin(), list->end(), IsInteger)
                             : IsInteger(value);
    case AttrKind::kNumbers:
      return list != nullptr ? std::all_of(list->begin(), list->end(), IsFinite) : IsFinite(value);
    case AttrKind::kTunedChoice:
      return list != nullptr ? list->size() == 2 && Fits(AttrKind::kChoice, list->front()) &&
                                   IsFinite(list->back())
                             : Fits(AttrKind::kChoice, value);
    case AttrKind::kReal:
      return value.AsNumber().has_value();
    case AttrKind::kWindow:
      return Fits(AttrKind::kTunedChoice, value) ||
             (list != nullptr && Fits(AttrKind::kNumbers, value));
    case AttrKind::kAny:
      return true;
    case AttrKind::kValues:
      return value.get<std::string>() == nullptr;
    default:
      return value.get<std::string>() != nullptr;
  }
}

}  // namespace

std::string Describe(AttrKind kind) {
  switch (kind) {
    case AttrKind::kBool:
      return "true or false";
    case AttrKind::kInteger:
      return "an integer";
    case AttrKind::kSize:
      return "an integer from 0 to 2^56";
    case AttrKind::kLength:
      return "an integer from 1 to 2^56";
    case AttrKind::kUnsigned:
      return "an integer from 0 to 2^64 - 1";
    case AttrKind::kNumber:
    case AttrKind::kReal:
      return "a number";
    case AttrKind::kIntegers:
      return "a list of integers";
    case AttrKind::kChoice:
      return "a name";
    case AttrKind::kTunedChoice:
      return "a name, or [name, number]";
    case AttrKind::kWindow:
      return "a name, or [name, number], or a list of numbers";
    case AttrKind::kAny:
      return "any value";
    case AttrKind::kDType:
      return "a dtype";
    case AttrKind::kText:
      return "a string";
    default:
      return "a list of numbers";
  }
}

absl::Status AttrDef::Check(const Attr& value) const {
  if (!Fits(kind, value))
    return Invalid(name, " must be ", Describe(kind), ", not ", value.ToString());
  if (kind == AttrKind::kDType) return ParseDType(*value.get<std::string>()).status();
  if (kind == AttrKind::kChoice || kind == AttrKind::kTunedChoice ||
      (kind == AttrKind::kWindow && Fits(AttrKind::kTunedChoice, value))) {
    const Attr& choice =
        value.get<Attr::List>() != nullptr ? value.get<Attr::List>()->front() : value;
    if (std::count(choices.begin(), choices.end(), choice) == 0)
      return UnknownName(name, *choice.get<std::string>(), choices);
  }
  return absl::OkStatus();
}

absl::StatusOr<const AttrDef*> OpDef::FindAttr(const std::string& attr) const {
  for (const AttrDef& def : attrs) {
    if (def.name == attr) return &def;
  }
  return UnknownName("attribute", attr, NamesOf(attrs));
}

absl::Status OpDef::Check(int input_count, const Attrs& given) const {
  const int64_t least = std::ssize(inputs) - optional_inputs;
  if (input_count < least || (!variadic && input_count > std::ssize(inputs))) {
    return Invalid("the op takes ", variadic ? "at least " : "",
                   optional_inputs > 0 ? absl::StrCat(least, " to ") : "", inputs.size(),
                   inputs.size() == 1 ? " input (" : " inputs (", absl::StrJoin(inputs, ", "),
                   "), not ", input_count);
  }
  for (const auto& [attr, value] : given) {
    WK_ASSIGN_OR_RETURN(const AttrDef* def, FindAttr(attr));
    if (!value.HasParam()) WK_RETURN_IF_ERROR(def->Check(value));
  }
  for (const AttrDef& def : attrs) {
    if (def.required && !given.contains(def.name)) {
      return Invalid("the attribute '", def.name, "' is missing. ", def.doc);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<OpTable> OpTable::With(const std::vector<OpDef>& more) const {
  OpTable table = *this;
  for (const OpDef& op : more) {
    std::erase_if(table.ops_,
                  [&](const OpDef& own) { return own.yields_its_name && own.name == op.name; });
    if (table.Find(op.name).ok()) return Invalid("there is already an op called '", op.name, "'");
    table.ops_.push_back(op);
  }
  return table;
}

absl::StatusOr<const OpDef*> OpTable::Find(absl::string_view name) const {
  for (const OpDef& op : ops_) {
    if (op.name == name) return &op;
  }
  return UnknownName("op", name, NamesOf(ops_));
}

}  // namespace wavekiln

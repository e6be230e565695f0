#include "wavekiln/graph/op_call.h"

#include <algorithm>
#include <numeric>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"

namespace wavekiln {
namespace {

// A number lifts a tensor to its own kind, but never to its own width.
DType PromoteByNumber(DType tensor, DType number) {
  if (IsFloating(tensor)) return IsComplex(number) ? Promote(tensor, DType::kComplex64) : tensor;
  return IsFloating(number) || tensor == DType::kBool ? Promote(tensor, number) : tensor;
}

std::string ToString(Scalar value, DType dtype) {
  if (IsFloating(dtype)) return Attr(value.real()).ToString();
  return IsSigned(dtype) ? absl::StrCat(value.integer()) : absl::StrCat(value.re);
}

}  // namespace

DType OpCall::CommonType(int first) const {
  DType tensors = DType::kBool;
  DType numbers = DType::kBool;
  for (const auto& [value, is_number] : std::span(inputs_).subspan(first)) {
    if (!is_number) {
      tensors = Promote(tensors, value.dtype());
    } else if (IsFloating(value.dtype()) || numbers == DType::kBool) {
      numbers = Promote(numbers, value.dtype());
    }
  }
  return PromoteByNumber(tensors, numbers);
}

absl::StatusOr<Value> OpCall::NumberAs(int i, DType dtype) const {
  if (!input(i).AsFill()) return CastTo(input(i), dtype);  // A control.
  WK_ASSIGN_OR_RETURN(const Term literal, LiteralAs(*input(i).AsFill(), dtype));
  return builder_.Fill(literal, {});
}

std::optional<Value> OpCall::Control(const std::string& name) const {
  const auto found = builder_.nesting().controls.find(name);
  if (found == builder_.nesting().controls.end()) return std::nullopt;
  return Value(builder_, found->second);
}

std::vector<int64_t> OpCall::Integers(const std::string& name) const {
  const auto* list = Get(name).get<Attr::List>();
  if (list == nullptr) return {Integer(name)};
  std::vector<int64_t> integers;
  for (const Attr& element : *list) integers.push_back(*element.AsInteger());
  return integers;
}

std::vector<double> OpCall::Numbers(const std::string& name) const {
  const auto* list = Get(name).get<Attr::List>();
  if (list == nullptr) return {Number(name)};
  std::vector<double> numbers;
  for (const Attr& element : *list) numbers.push_back(*element.AsNumber());
  return numbers;
}

absl::StatusOr<int> OpCall::Resolve(const std::string& name, int64_t axis, int of) const {
  const int rank = input(of).rank();
  if (axis < -rank || axis >= rank) {
    return Invalid(name, " names axis ", axis, ", which ", ToString(input(of).type()), " lacks");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::StatusOr<int> OpCall::Axis(const std::string& name, int of) const {
  return Resolve(name, Integer(name), of);
}

absl::StatusOr<std::vector<int>> OpCall::Axes(const std::string& name) const {
  std::vector<int> axes;
  if (!Has(name)) {
    axes.resize(input().rank());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }
  for (const int64_t given : Integers(name)) {
    WK_ASSIGN_OR_RETURN(const int axis, Resolve(name, given));
    if (std::count(axes.begin(), axes.end(), axis) != 0) {
      return Invalid(name, " names axis ", axis, " twice");
    }
    axes.push_back(axis);
  }
  return axes;
}

absl::StatusOr<Term> LiteralOf(const Attr& number) {
  if (const auto* x = number.get<bool>())
    return Term::Literal(Scalar::Int(*x ? 1 : 0), DType::kBool);
  if (const auto* x = number.get<int64_t>()) return Term::Literal(Scalar::Int(*x), DType::kInt64);
  if (const auto* x = number.get<uint64_t>()) return Term::Literal({*x}, DType::kUint64);
  if (const auto* x = number.get<double>())
    return Term::Literal(Scalar::Float(*x), DType::kFloat64);
  const auto* pair = number.get<Attr::List>();
  if (pair == nullptr || pair->size() != 2 || !pair->front().AsNumber() ||
      !pair->back().AsNumber()) {
    return Invalid("expected a number or [re, im], not ", number.ToString());
  }
  return Term::Literal(Scalar::Complex({*pair->front().AsNumber(), *pair->back().AsNumber()}),
                       DType::kComplex128);
}

absl::StatusOr<Term> LiteralAs(const Term& literal, DType dtype) {
  if (IsComplex(literal.dtype()) && !IsComplex(dtype)) {
    return Invalid("a complex number does not fit ", Name(dtype));
  }
  const Term result = term::Cast(literal, dtype);
  const auto nearly = [](const Term& x) {
    return Convert(*x.literal(), x.dtype(), DType::kComplex128).complex();
  };
  if (!IsFloating(dtype) && dtype != DType::kBool && nearly(result) != nearly(literal)) {
    return Invalid("the number ", ToString(*literal.literal(), literal.dtype()), " does not fit ",
                   Name(dtype));
  }
  return result;
}

}  // namespace wavekiln

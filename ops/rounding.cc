#include "wavekiln/ops/rounding.h"

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

struct Division {
  Term quotient;
  Term remainder;
};

Term DifferInSign(const Term& a, const Term& b) {
  const Term zero = term::Number(0, a);
  return term::Not(term::Equal(term::Less(a, zero), term::Less(b, zero)));
}

// From a division that was rounded toward zero.
Division FlooredDivision(const Division& near, const Term& b) {
  const auto& [q, r] = near;
  const Term is_past = term::And(term::Not(term::IsZero(r)), DifferInSign(r, b));
  return {term::Select(is_past, term::Sub(q, term::Number(1, q)), q),
          term::Select(is_past, term::Add(r, b), r)};
}

Division DivideIntegers(const Term& a, const Term& b) {
  const auto magnitude = [](const Term& x) {
    return term::Cast(term::Abs(x), UnsignedOf(x.dtype()));
  };
  const Term zero = term::Number(0, a);
  const Term divisor = term::Select(term::IsZero(b), term::Number(1, b), b);
  const Term size = term::Cast(term::Div(magnitude(a), magnitude(divisor)), a.dtype());
  const Term q = term::Select(DifferInSign(a, b), term::Neg(size), size);
  const Division result = FlooredDivision({q, term::Sub(a, term::Mul(q, divisor))}, divisor);
  return {term::Select(term::IsZero(b), zero, result.quotient), result.remainder};
}

// The nearest quotient is taken first, since the division may have rounded up to a whole number.
Division DivideFloats(const Term& a, const Term& b) {
  const Term q = term::Round(term::Div(a, b), term::Rounding::kEven);
  return FlooredDivision({q, term::Select(term::IsZero(q), a, term::Sub(a, term::Mul(q, b)))}, b);
}

Term RoundedDown(const Term& x) {
  const Term whole = term::Round(x, term::Rounding::kZero);
  return term::Select(term::Less(x, whole), term::Sub(whole, term::Number(1, x)), whole);
}

absl::Status CheckReal(DType dtype) {
  return IsComplex(dtype) ? Invalid("the op takes real numbers, not ", Name(dtype))
                          : absl::OkStatus();
}

OpDef Rounder(const char* name, const char* doc, Term (*round)(const Term&)) {
  return {name, doc, {"x"}, {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_RETURN_IF_ERROR(CheckReal(call.input().dtype()));
            return IsFloating(call.input().dtype()) ? Map(call.input(), round) : call.input();
          }};
}

OpDef Divider(const char* name, const char* doc, Term Division::*part) {
  return {name, doc, {"a", "b"}, {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            const DType dtype =
                call.CommonType() == DType::kBool ? DType::kInt8 : call.CommonType();
            WK_RETURN_IF_ERROR(CheckReal(dtype));
            return Elementwise(call, {dtype, dtype}, [&](const Terms& x) {
              return (IsFloating(dtype) ? DivideFloats : DivideIntegers)(x[0], x[1]).*part;
            });
          }};
}

}  // namespace

std::vector<OpDef> RoundingOps() {
  return {
      Rounder("floor", "Rounds down.", RoundedDown),
      Rounder("ceil", "Rounds up.",
              [](const Term& x) { return term::Neg(RoundedDown(term::Neg(x))); }),
      Rounder("round", "Rounds to the nearest, and ties to even.",
              [](const Term& x) { return term::Round(x, term::Rounding::kEven); }),
      Divider("floor_divide", "a / b rounded down. An integer divisor of 0 gives 0.",
              &Division::quotient),
      Divider(
          "remainder",
          "a - b * floor_divide(a, b), with the sign of b. For floats, it is as accurate as a is.",
          &Division::remainder),
  };
}

Operand Floor(const Arg& x) { return Build("floor", {x}); }
Operand Ceil(const Arg& x) { return Build("ceil", {x}); }
Operand Round(const Arg& x) { return Build("round", {x}); }
Operand FloorDivide(const Arg& a, const Arg& b) { return Build("floor_divide", {a, b}); }
Operand Remainder(const Arg& a, const Arg& b) { return Build("remainder", {a, b}); }

}  // namespace wavekiln

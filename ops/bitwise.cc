#include "wavekiln/ops/bitwise.h"

#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// `least` is the narrowest type to compute in.
OpDef Bitwise(const char* name, const char* doc, std::vector<std::string> inputs,
              Term (*function)(const Terms&), DType least = DType::kBool) {
  return {name, doc, std::move(inputs), {}, [=](const OpCall& call) -> absl::StatusOr<Value> {
            const DType dtype = call.CommonType();
            if (IsFloating(dtype) || IsComplex(dtype)) {
              return Invalid("the op takes real integers, but its inputs promote to ", Name(dtype));
            }
            return Elementwise(
                call, std::vector(call.input_count(), dtype == DType::kBool ? least : dtype),
                function);
          }};
}

Term Inverted(const Terms& x) {
  return term::BitXor(x[0], Term::Literal({Wrap(~uint64_t{0}, x[0].dtype())}, x[0].dtype()));
}

// Vulkan leaves a shift undefined if its count is out of range.
Term Shifted(const Term& x, const Term& count, Term (*shift)(const Term&, const Term&)) {
  const Term most = term::Number(8 * SizeOf(x.dtype()) - 1, x);
  const Term within = term::BitAnd(count, most);
  const Term all_out = shift(shift(x, most), term::Number(1, x));
  return term::Select(term::Equal(within, count), shift(x, within), all_out);
}

}  // namespace

std::vector<OpDef> BitwiseOps() {
  using X = const Terms&;
  return {
      Bitwise("bitwise_and", "a & b.", {"a", "b"}, [](X x) { return term::BitAnd(x[0], x[1]); }),
      Bitwise("bitwise_or", "The bits that are set in a or in b.", {"a", "b"},
              [](X x) { return term::BitOr(x[0], x[1]); }),
      Bitwise("bitwise_xor", "a ^ b.", {"a", "b"}, [](X x) { return term::BitXor(x[0], x[1]); }),
      Bitwise("bitwise_not", "Every bit of x inverted.", {"x"}, Inverted),
      Bitwise(
          "left_shift", "x << count. A count out of range shifts every bit out.", {"x", "count"},
          [](X x) { return Shifted(x[0], x[1], term::ShiftLeft); }, DType::kInt8),
      Bitwise(
          "right_shift", "x >> count, keeping the sign. A count out of range shifts every bit out.",
          {"x", "count"}, [](X x) { return Shifted(x[0], x[1], term::ShiftRight); }, DType::kInt8),
  };
}

Operand BitwiseAnd(const Arg& a, const Arg& b) { return Build("bitwise_and", {a, b}); }
Operand BitwiseOr(const Arg& a, const Arg& b) { return Build("bitwise_or", {a, b}); }
Operand BitwiseXor(const Arg& a, const Arg& b) { return Build("bitwise_xor", {a, b}); }
Operand BitwiseNot(const Arg& x) { return Build("bitwise_not", {x}); }
Operand LeftShift(const Arg& x, const Arg& count) { return Build("left_shift", {x, count}); }
Operand RightShift(const Arg& x, const Arg& count) { return Build("right_shift", {x, count}); }

}  // namespace wavekiln

#include "wavekiln/graph/halves.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"

namespace wavekiln {
namespace term {
namespace {

Term Word(uint32_t bits) { return Term::Literal({bits}, DType::kUint32); }
Term BitsOfFloat(const Term& x) { return Term::Apply(Opcode::kBitcast, DType::kUint32, {x}); }
Term FloatOfBits(const Term& x) { return Term::Apply(Opcode::kBitcast, DType::kFloat32, {x}); }

// The difference between the biases of float32's exponent and float16's, in the former's field.
constexpr uint32_t kRebias = (127 - 15) << 23;

Term FromHalf(const Term& stored, DType half) {
  const Term bits = Cast(stored, DType::kUint32);
  if (half == DType::kBfloat16) return FloatOfBits(ShiftLeft(bits, 16));
  const Term size = BitAnd(bits, Word(0x7fff));
  const Term normal =
      Add(ShiftLeft(size, 13), Select(Less(size, Word(0x7c00)), Word(kRebias), Word(2 * kRebias)));
  const Term count = Cast(Cast(size, DType::kInt32), DType::kFloat32);
  const Term subnormal = BitsOfFloat(Mul(count, Number(0x1p-24, count)));
  return FloatOfBits(
      BitOr(Select(Less(size, Word(0x400)), subnormal, normal), ShiftLeft(BitXor(bits, size), 16)));
}

Term ToHalf(const Term& x, DType half) {
  const auto without_last = [](const Term& word, int digits) {
    const Term is_odd = BitAnd(ShiftRight(word, digits), Word(1));
    return ShiftRight(Add(Add(word, Word((1 << (digits - 1)) - 1)), is_odd), digits);
  };
  const Term bits = BitsOfFloat(x);
  if (half == DType::kBfloat16)
    return Cast(Select(IsNan(x), Word(0x7fc0), without_last(bits, 16)), DType::kUint16);
  const Term size = BitAnd(bits, Word(0x7fffffff));
  const Term normal = Min(without_last(Sub(size, Word(kRebias)), 13), Word(0x7c00));
  // From 2^23 on, the last digits of a float32 are its value.
  const Term count = Round(Mul(Abs(x), Number(0x1p24, x)), Rounding::kEven);
  const Term subnormal = BitAnd(BitsOfFloat(Add(count, Number(0x1p23, x))), Word(0x7ff));
  const Term rounded = Select(Less(size, Word(kRebias + (1 << 23))), subnormal, normal);
  return Cast(Select(IsNan(x), Word(0x7e00), BitOr(rounded, ShiftRight(BitXor(bits, size), 16))),
              DType::kUint16);
}

}  // namespace
}  // namespace term

namespace {

Expr OnBits(const Expr& expr) {
  return expr.Rewritten([&](const Instruction& each, const Terms& operands) -> std::optional<Term> {
    if (each.opcode == Opcode::kCast && IsHalf(expr.code[each.operands[0]].dtype))
      return term::FromHalf(operands[0], expr.code[each.operands[0]].dtype);
    if (!IsHalf(each.dtype)) return std::nullopt;
    if (each.opcode == Opcode::kCast) return term::ToHalf(operands[0], each.dtype);
    if (each.opcode == Opcode::kArgument)
      return Term::Argument(static_cast<int>(each.immediate.re), DType::kUint16);
    if (each.opcode != Opcode::kLiteral) return Term::Apply(each.opcode, DType::kUint16, operands);
    Scalar bits;
    StoreScalar(each.immediate, each.dtype, reinterpret_cast<std::byte*>(&bits.re), 0);
    return Term::Literal(bits, DType::kUint16);
  });
}

bool MentionsHalves(const Expr& expr) {
  return std::ranges::any_of(expr.code, IsHalf, &Instruction::dtype);
}

}  // namespace

absl::StatusOr<Value> ExpandInFloat32(const OpDef& op, const OpCall& call) {
  if (op.halves == OpDef::Halves::kAsGiven) return op.expand(call);
  std::set<DType> floats;
  std::vector<OpCall::Input> inputs;
  for (int i = 0; i < call.input_count(); ++i) {
    const Value x = call.input(i);
    if (!call.IsNumber(i) && IsFloating(x.dtype())) floats.insert(x.dtype());
    inputs.push_back({IsHalf(x.dtype()) ? CastTo(x, DType::kFloat32) : x, call.IsNumber(i)});
  }
  DType narrow = op.halves == OpDef::Halves::kRestored && floats.size() == 1 ? *floats.begin()
                                                                             : DType::kFloat32;
  Attrs attrs = call.attrs();
  for (const AttrDef& attr : op.attrs) {
    if (attr.kind == AttrKind::kDType && call.Has(attr.name) &&
        IsHalf(narrow = call.Type(attr.name)))
      attrs.at(attr.name) = DType::kFloat32;
  }
  WK_ASSIGN_OR_RETURN(const Value result,
                      op.expand(OpCall(call.builder(), std::move(inputs), std::move(attrs))));
  return IsHalf(narrow) && result.dtype() == DType::kFloat32 ? CastTo(result, narrow) : result;
}

Program WithHalvesAsBits(Program program) {
  const auto retype = [](TensorType& type) {
    if (IsHalf(type.dtype)) type.dtype = DType::kUint16;
  };
  for (Program::Node& node : program.nodes) {
    retype(node.type);
    for (Expr* expr : ExprsOf(node.primitive)) {
      if (MentionsHalves(*expr)) *expr = OnBits(*expr);
    }
    if (auto* constant = std::get_if<prim::Constant>(&node.primitive))
      constant->value = *constant->value.As(node.type);
    if (auto* loop = std::get_if<prim::Loop>(&node.primitive))
      loop->step = std::make_shared<const Program>(WithHalvesAsBits(*loop->step));
  }
  for (TypeMap* types : {&program.signature.inputs, &program.signature.outputs}) {
    for (auto& entry : *types) retype(entry.second);
  }
  return program;
}

}  // namespace wavekiln

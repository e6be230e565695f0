#include "wavekiln/runtime/cpu/tile_passes.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace wavekiln::cpu {
namespace {

using Op = TileCode::Op;

bool HasEffect(const Op& op) {
  return op.kind == Op::kStore || op.kind == Op::kLookup || op.kind == Op::kSkipUnless ||
         op.kind == Op::kSkipIf;
}

// Subtracting 0; and of integers, a cast that changes only the sign's meaning, adding 0 and the
// like.
void DropIdentities(std::vector<Op>& ops, size_t registers) {
  using enum Opcode;
  std::vector<int> same(registers);
  std::vector<bool> is_zero(registers);
  std::iota(same.begin(), same.end(), 0);
  const auto is_integer = [](DType dtype) { return !IsFloating(dtype) && dtype != DType::kBool; };
  for (Op& op : ops) {
    for (int& operand : op.operands) operand = same[operand];
    if (op.kind == Op::kLiteral) is_zero[op.results[0]] = op.bits == 0;
    if (op.kind != Op::kApply ||
        (op.opcode != kSub && (!is_integer(op.dtype) || !is_integer(op.loop_type))))
      continue;
    const bool ignores_zero =
        std::ranges::count(std::array{kAdd, kSub, kBitOr, kBitXor, kShiftLeft, kShiftRight},
                           op.opcode) > 0;
    if ((op.opcode == kCast && SizeOf(op.dtype) == SizeOf(op.loop_type)) ||
        (ignores_zero && is_zero[op.operands.back()]))
      same[op.results[0]] = op.operands[0];
  }
}

// Skips learn their new targets.
std::vector<Op> NeededOps(const std::vector<Op>& ops, const std::vector<int>& results,
                          size_t registers) {
  std::vector<bool> is_read(registers);
  for (const int result : results) is_read[result] = true;
  const auto is_needed = [&](const Op& op) {
    return HasEffect(op) || std::ranges::any_of(op.results, [&](int r) {
             return r != TileCode::kNone && is_read[r];
           });
  };
  for (auto op = ops.rbegin(); op != ops.rend(); ++op) {
    for (const int operand : op->operands) {
      if (is_needed(*op)) is_read[operand] = true;
    }
  }
  std::vector<Op> needed;
  std::vector<int> places;
  for (const Op& op : ops) {
    places.push_back(static_cast<int>(needed.size()));
    if (is_needed(op)) needed.push_back(op);
  }
  places.push_back(static_cast<int>(needed.size()));
  for (Op& op : needed) {
    if (op.kind == Op::kSkipUnless || op.kind == Op::kSkipIf) op.number = places[op.number];
  }
  return needed;
}

// Some loops do the work of several, such as half of a complex product. They round as those would.
void JoinOps(TileCode& code) {
  std::vector<int> reads(code.registers.size());
  std::vector<const Op*> sources(code.registers.size());
  for (const int result : code.results) ++reads[result];
  for (const Op& op : code.ops) {
    for (const int operand : op.operands) ++reads[operand];
    if (op.kind == Op::kApply) sources[op.results[0]] = &op;
  }
  const auto is_own = [&](int operand, Opcode opcode) {
    return reads[operand] == 1 && sources[operand] != nullptr && sources[operand]->opcode == opcode;
  };
  for (Op& op : code.ops) {
    if (op.kind != Op::kApply) continue;
    const int a = op.operands.front();
    const int b = op.operands.back();
    if (IsFloating(op.dtype) && (op.opcode == Opcode::kAdd || op.opcode == Opcode::kSub) &&
        is_own(a, Opcode::kMul) && is_own(b, Opcode::kMul)) {
      op.kind = Op::kProducts;
      op.operands = sources[a]->operands;
      op.operands.insert(op.operands.end(), sources[b]->operands.begin(),
                         sources[b]->operands.end());
    } else if (op.opcode == Opcode::kCast &&
               (op.dtype == DType::kFloat32 || op.dtype == DType::kInt32) &&
               (is_own(a, Opcode::kReal) || is_own(a, Opcode::kImag))) {
      op.opcode = sources[a]->opcode;
      op.operands = sources[a]->operands;
      op.loop_type = op.dtype;
    }
  }
}

// The two halves of a complex product read the same four registers.
void JoinComplexProducts(std::vector<Op>& ops) {
  for (auto re = ops.begin(); re != ops.end(); ++re) {
    if (re->kind != Op::kProducts || re->opcode != Opcode::kSub) continue;
    const auto im = std::find_if(
        re + 1, ops.end(), [](const Op& op) { return op.kind == Op::kProducts || HasEffect(op); });
    const TileCode::Operands& x = re->operands;
    if (im == ops.end() || im->kind != Op::kProducts || im->opcode != Opcode::kAdd ||
        im->operands != TileCode::Operands{x[0], x[3], x[2], x[1]})
      continue;
    re->results[1] = std::exchange(im->results[0], TileCode::kNone);
  }
}

// Gives the number of slots. No result shares one with an operand, which may hold fewer elements.
int AssignSlots(TileCode& code) {
  const auto end = static_cast<int>(code.ops.size());
  std::vector<int> last_use(code.registers.size(), TileCode::kNone);
  for (const int result : code.results) last_use[result] = end;
  for (int i = end - 1; i >= 0; --i) {
    const Op& op = code.ops[i];
    for (const int result : op.results) {
      if (result != TileCode::kNone)
        last_use[result] = std::max(last_use[result], op.kind == Op::kLookup ? end : i);
    }
    // A choice may be one of its operands.
    const int until = op.kind == Op::kChoose ? last_use[op.results[0]] : i;
    for (const int operand : op.operands) {
      last_use[operand] = std::max(last_use[operand], until);
    }
  }
  std::vector<int> busy_until;
  for (int i = 0; i < end; ++i) {
    if (code.ops[i].kind == Op::kLiteral || code.ops[i].kind == Op::kArgument) continue;
    for (const int result : code.ops[i].results) {
      if (result == TileCode::kNone) continue;
      auto slot = std::ranges::find_if(busy_until, [&](int until) { return until < i; });
      if (slot == busy_until.end()) slot = busy_until.insert(slot, 0);
      *slot = last_use[result];
      code.registers[result].slot = static_cast<int>(slot - busy_until.begin());
    }
  }
  return static_cast<int>(busy_until.size());
}

// Results may go where the arguments are, so only those after the last read of one go there at
// once.
void MarkDirectResults(TileCode& code) {
  std::vector<bool> is_argument(code.registers.size());
  for (const Op& op : code.ops) {
    if (op.kind == Op::kArgument) is_argument[op.results[0]] = true;
  }
  for (auto op = code.ops.rbegin(); op != code.ops.rend(); ++op) {
    for (int i = 0; i < std::ssize(code.results); ++i) {
      if (std::ranges::count(op->results, code.results[i]) > 0)
        code.registers[code.results[i]].result = i;
    }
    if (std::ranges::any_of(op->operands, [&](int r) { return is_argument[r]; })) break;
  }
}

}  // namespace

void Simplify(TileCode& code) {
  DropIdentities(code.ops, code.registers.size());
  code.ops = NeededOps(code.ops, code.results, code.registers.size());
  JoinOps(code);
  JoinComplexProducts(code.ops);
  code.ops = NeededOps(code.ops, code.results, code.registers.size());
}

int PlaceRegisters(TileCode& code) {
  MarkDirectResults(code);
  return AssignSlots(code);
}

}  // namespace wavekiln::cpu

// The closed list of scalar operations, each with its meaning on the host.
#ifndef WAVEKILN_GRAPH_OPCODE_H_
#define WAVEKILN_GRAPH_OPCODE_H_

#include <cstdint>

#include "wavekiln/graph/scalar.h"

namespace wavekiln {

enum class Opcode : uint8_t {
  // Leaves.
  kArgument,
  kLiteral,
  kPosition,
  // Moves and conversions.
  kCast,
  kSelect,
  kComplex,
  kReal,
  kImag,
  kBitcast,  // Between float32 and uint32.
  kStandIn,  // Its first operand; but its derivative is that of the second.
  // On real operands of one type. Complex arithmetic is written in these: see term_math.h.
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers must be unsigned, and their divisor not 0.
  kNeg,
  kAbs,
  kMin,
  kMax,
  kPow,
  kLess,
  kEqual,
  kAnd,
  kOr,
  kNot,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,  // Both shifts need a count from 0 to one less than the type's width.
  kShiftRight,
  kMulHigh,  // The upper half of a product of two uint32.
  kTrunc,
  kRoundEven,
  kIsNan,
  kCopySign,
  kSqrt,
  kHypot,
  kExp,
  kLog,
  kSin,
  kCos,
  kAtan2,
};
inline constexpr int kOpcodeCount = static_cast<int>(Opcode::kAtan2) + 1;

struct OpcodeInfo {
  Opcode opcode;
  const char* name;
  int arity;
  int cost;  // Roughly, in additions.
  // The host's functions, where the opcode takes that kind of operand. Integers are wide enough
  // for both int64 and uint64; the result is wrapped afterwards.
  double (*on_floats)(double, double) = nullptr;
  __int128 (*on_integers)(__int128, __int128) = nullptr;
};

const OpcodeInfo& InfoOf(Opcode opcode);

// Applies any opcode but a leaf. `operand` is the type of `a`.
Scalar Apply(Opcode opcode, DType operand, DType result, Scalar a, Scalar b, Scalar c);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_OPCODE_H_

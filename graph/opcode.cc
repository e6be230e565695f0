#include "wavekiln/graph/opcode.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace wavekiln {
namespace {

using enum Opcode;
using F = double;
using I = __int128;

I WrappingProduct(I a, I b) { return static_cast<uint64_t>(a) * static_cast<uint64_t>(b); }

// A negative power is the truncated reciprocal, and 0 for a base of 0.
I IntegerPower(I base, I exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  I power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = WrappingProduct(power, base);
    base = WrappingProduct(base, base);
  }
  return power;
}

constexpr auto kLesser = [](auto a, auto b) { return a < b || a != a ? a : b; };
constexpr auto kGreater = [](auto a, auto b) { return a > b || a != a ? a : b; };
constexpr auto kSum = [](auto a, auto b) { return a + b; };
constexpr auto kDifference = [](auto a, auto b) { return a - b; };
constexpr auto kQuotient = [](auto a, auto b) { return a / b; };
constexpr auto kNegative = [](auto a, auto) { return -a; };
constexpr auto kIsLess = [](auto a, auto b) { return static_cast<decltype(a)>(a < b); };
constexpr auto kIsEqual = [](auto a, auto b) { return static_cast<decltype(a)>(a == b); };

constexpr std::array<OpcodeInfo, kOpcodeCount> kOpcodes = {{
    {kArgument, "argument", 0, 0},
    {kLiteral, "literal", 0, 0},
    {kPosition, "position", 0, 0},
    {kCast, "cast", 1, 1},
    {kSelect, "select", 3, 1},
    {kComplex, "complex", 2, 0},
    {kReal, "real", 1, 0},
    {kImag, "imag", 1, 0},
    {kBitcast, "bitcast", 1, 0},
    {kStandIn, "stand_in", 2, 0},
    {kAdd, "add", 2, 1, kSum, kSum},
    {kSub, "sub", 2, 1, kDifference, kDifference},
    {kMul, "mul", 2, 1, [](F a, F b) { return a * b; }, WrappingProduct},
    {kDiv, "div", 2, 4, kQuotient, kQuotient},
    {kNeg, "neg", 1, 1, kNegative, kNegative},
    {kAbs, "abs", 1, 1, [](F a, F) { return std::abs(a); }, [](I a, I) { return a < 0 ? -a : a; }},
    {kMin, "min", 2, 2, kLesser, kLesser},
    {kMax, "max", 2, 2, kGreater, kGreater},
    {kPow, "pow", 2, 60, [](F a, F b) { return std::pow(a, b); }, IntegerPower},
    {kLess, "less", 2, 1, kIsLess, kIsLess},
    {kEqual, "equal", 2, 1, kIsEqual, kIsEqual},
    {kAnd, "and", 2, 1, nullptr, [](I a, I b) { return a & b; }},
    {kOr, "or", 2, 1, nullptr, [](I a, I b) { return a | b; }},
    {kNot, "not", 1, 1, nullptr, [](I a, I) { return a ^ 1; }},
    {kBitAnd, "bit_and", 2, 1, nullptr, [](I a, I b) { return a & b; }},
    {kBitOr, "bit_or", 2, 1, nullptr, [](I a, I b) { return a | b; }},
    {kBitXor, "bit_xor", 2, 1, nullptr, [](I a, I b) { return a ^ b; }},
    {kShiftLeft, "shift_left", 2, 1, nullptr, [](I a, I b) { return a << b; }},
    {kShiftRight, "shift_right", 2, 1, nullptr, [](I a, I b) { return a >> b; }},
    {kMulHigh, "mul_high", 2, 1, nullptr, [](I a, I b) { return a * b >> 32; }},
    {kTrunc, "trunc", 1, 1, [](F a, F) { return std::trunc(a); }},
    {kRoundEven, "round_even", 1, 1, [](F a, F) { return std::nearbyint(a); }},
    {kIsNan, "isnan", 1, 1, [](F a, F) { return std::isnan(a) ? 1.0 : 0.0; }},
    {kCopySign, "copysign", 2, 2, [](F a, F b) { return std::copysign(a, b); }},
    {kSqrt, "sqrt", 1, 4, [](F a, F) { return std::sqrt(a); }},
    {kHypot, "hypot", 2, 14, [](F a, F b) { return std::hypot(a, b); }},
    {kExp, "exp", 1, 20, [](F a, F) { return std::exp(a); }},
    {kLog, "log", 1, 20, [](F a, F) { return std::log(a); }},
    {kSin, "sin", 1, 30, [](F a, F) { return std::sin(a); }},
    {kCos, "cos", 1, 30, [](F a, F) { return std::cos(a); }},
    {kAtan2, "atan2", 2, 30, [](F a, F b) { return std::atan2(a, b); }},
}};

static_assert(std::is_sorted(kOpcodes.begin(), kOpcodes.end(),
                             [](auto& a, auto& b) { return a.opcode < b.opcode; }),
              "the table follows the enum's order");

}  // namespace

const OpcodeInfo& InfoOf(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)]; }

Scalar Apply(Opcode opcode, DType operand, DType result, Scalar a, Scalar b, Scalar c) {
  switch (opcode) {
    case kCast:
      return Convert(a, operand, result);
    case kSelect:
      return a.re != 0 ? b : c;
    case kComplex:
      return {a.re, b.re};
    case kReal:
      return {a.re};
    case kImag:
      return {a.im};
    case kBitcast:
      return IsFloating(result) ? Scalar::Float(std::bit_cast<float>(static_cast<uint32_t>(a.re)))
                                : Scalar{std::bit_cast<uint32_t>(static_cast<float>(a.real()))};
    case kStandIn:
      return a;
    default:
      break;
  }
  if (IsFloating(operand)) {
    const double value = InfoOf(opcode).on_floats(a.real(), b.real());
    return result == DType::kBool ? Scalar::Int(value != 0 ? 1 : 0) : Scalar::Float(value);
  }
  const auto widen = [&](Scalar x) { return IsSigned(operand) ? I{x.integer()} : I{x.re}; };
  return {Wrap(static_cast<uint64_t>(InfoOf(opcode).on_integers(widen(a), widen(b))), result)};
}

}  // namespace wavekiln

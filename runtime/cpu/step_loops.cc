// The loops that a step needs beside the vector ones: moves, and arithmetic on a single float, for
// which a vector loop would cost several times the work.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "wavekiln/runtime/cpu/step_code.h"

namespace wavekiln::cpu {
namespace {

template <typename T, auto kFunction>
void OnOne(void* result, const void* a, const void* b, const void*, int64_t) {
  const T x = *static_cast<const T*>(a);
  if constexpr (std::is_invocable_v<decltype(kFunction), T>) {
    *static_cast<decltype(kFunction(x))*>(result) = kFunction(x);
  } else {
    *static_cast<decltype(kFunction(x, x))*>(result) = kFunction(x, *static_cast<const T*>(b));
  }
}

template <typename T>
struct OneFloat {
  static T Add(T a, T b) { return a + b; }
  static T Sub(T a, T b) { return a - b; }
  static T Mul(T a, T b) { return a * b; }
  static T Div(T a, T b) { return a / b; }
  static T Min(T a, T b) { return std::isnan(b) ? b : std::min(a, b); }
  static T Max(T a, T b) { return std::isnan(b) ? b : std::max(a, b); }
  static bool Less(T a, T b) { return a < b; }
  static bool Equal(T a, T b) { return a == b; }
  static bool IsNan(T x) { return std::isnan(x); }
  static T Neg(T x) { return -x; }
  static T Abs(T x) { return std::abs(x); }
  static T Round(T x) { return std::rint(x); }
  static T Sqrt(T x) { return std::sqrt(x); }
  static T Exp(T x) { return std::exp(x); }
  static T Log(T x) { return std::log(x); }
  static T Sin(T x) { return std::sin(x); }
  static T Cos(T x) { return std::cos(x); }
  static T Pow(T a, T b) { return std::pow(a, b); }
  static T Hypot(T a, T b) { return std::hypot(a, b); }
  static T Atan2(T a, T b) { return std::atan2(a, b); }

  static Arithmetic::Loop Find(Opcode opcode) {
    using enum Opcode;
    static constexpr std::pair<Opcode, Arithmetic::Loop> kLoops[] = {
        {kAdd, OnOne<T, Add>},     {kSub, OnOne<T, Sub>},     {kMul, OnOne<T, Mul>},
        {kDiv, OnOne<T, Div>},     {kMin, OnOne<T, Min>},     {kMax, OnOne<T, Max>},
        {kLess, OnOne<T, Less>},   {kEqual, OnOne<T, Equal>}, {kIsNan, OnOne<T, IsNan>},
        {kNeg, OnOne<T, Neg>},     {kAbs, OnOne<T, Abs>},     {kRoundEven, OnOne<T, Round>},
        {kSqrt, OnOne<T, Sqrt>},   {kExp, OnOne<T, Exp>},     {kLog, OnOne<T, Log>},
        {kSin, OnOne<T, Sin>},     {kCos, OnOne<T, Cos>},     {kPow, OnOne<T, Pow>},
        {kHypot, OnOne<T, Hypot>}, {kAtan2, OnOne<T, Atan2>}};
    const auto* found =
        std::ranges::find(kLoops, opcode, &std::pair<Opcode, Arithmetic::Loop>::first);
    return found != std::end(kLoops) ? found->second : nullptr;
  }
};

// `c` is the number of lanes, which is a power of two.
template <typename Word>
struct WordMoves {
  static void Copy(void* result, const void* a, const void*, const void*, int64_t count) {
    std::memcpy(result, a, count * sizeof(Word));
  }
  static void CopyOne(void* result, const void* a, const void*, const void*, int64_t) {
    std::memcpy(result, a, sizeof(Word));
  }
  static void SelectOne(void* result, const void* a, const void* b, const void* c, int64_t) {
    std::memcpy(result, *static_cast<const bool*>(a) ? b : c, sizeof(Word));
  }
  static void Spread(void* result, const void* a, const void*, const void* c, int64_t count) {
    const int lanes = *static_cast<const int*>(c);
    if (lanes == 1)
      return void(std::fill_n(static_cast<Word*>(result), count, *static_cast<const Word*>(a)));
    for (int64_t i = 0; i < count; i += lanes)
      Copy(static_cast<Word*>(result) + i, a, {}, {}, lanes);
  }
  static void Gather(void* result, const void* a, const void* b, const void* c, int64_t count) {
    const int64_t lanes = *static_cast<const int*>(c);
    const auto* places = static_cast<const int32_t*>(b);
    for (int64_t i = 0; i < count; ++i)
      CopyOne(static_cast<Word*>(result) + i,
              static_cast<const Word*>(a) + places[i] * lanes + (i & (lanes - 1)), {}, {}, 1);
  }

  static Arithmetic::Loop Find(const StepCode::Op& op, int64_t count) {
    using enum StepCode::Op::Kind;
    if (op.kind == kApply) return op.opcode == Opcode::kSelect && count == 1 ? SelectOne : nullptr;
    return op.kind == kGather ? Gather : op.kind == kSpread ? Spread : count == 1 ? CopyOne : Copy;
  }
};

}  // namespace

BoundOp BoundOp::Of(const StepCode::Op& op, const Loops& loops, std::byte* memory,
                    const int& lanes) {
  BoundOp bound = {nullptr,
                   memory + op.result.offset * lanes,
                   {nullptr, nullptr, &lanes},
                   op.result.count * lanes};
  for (size_t i = 0; i < op.operands.size(); ++i)
    bound.operands[i] = memory + op.operands[i].offset * lanes;
  const DType from = op.operands.back().dtype;
  const int size = std::countr_zero<unsigned>(SizeOf(op.result.dtype));
  bound.loop =
      std::array{WordMoves<uint8_t>::Find, WordMoves<uint16_t>::Find, WordMoves<uint32_t>::Find,
                 WordMoves<uint64_t>::Find}[size](op, bound.count);
  if (bound.loop == nullptr && bound.count == 1 && IsFloating(from))
    bound.loop =
        (from == DType::kFloat32 ? OneFloat<float>::Find : OneFloat<double>::Find)(op.opcode);
  if (bound.loop == nullptr) {
    bound.loop =
        op.opcode == Opcode::kCast
            ? loops.arithmetic.cast[static_cast<int>(from)][static_cast<int>(op.result.dtype)]
            : loops.arithmetic.apply[static_cast<int>(op.opcode)][static_cast<int>(from)];
  }
  return bound;
}

}  // namespace wavekiln::cpu

#include "wavekiln/runtime/vulkan/glsl/spelling.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {
namespace {

struct Spelling {
  const char* in_register;
  const char* in_storage;
};

// Halves reach a back end as uint16.
constexpr std::array<Spelling, static_cast<int>(DType::kCint64) + 1> kSpellings = {{
    {"bool", "uint8_t"},
    {"int", "int8_t"},
    {"int", "int16_t"},
    {"int", "int"},
    {"int64_t", "int64_t"},
    {"uint", "uint8_t"},
    {"uint", "uint16_t"},
    {"uint", "uint"},
    {"uint64_t", "uint64_t"},
    {"float", "float"},
    {"double", "double"},
    {"vec2", "vec2"},
    {"dvec2", "dvec2"},
    {"ivec2", "i16vec2"},
    {"ivec2", "ivec2"},
    {"i64vec2", "i64vec2"},
}};

constexpr std::pair<Opcode, const char*> kPatterns[] = {
    {Opcode::kSelect, "$0 ? $1 : $2"},
    {Opcode::kComplex, "$3($0, $1)"},
    {Opcode::kReal, "$0.x"},
    {Opcode::kImag, "$0.y"},
    {Opcode::kBitcast, "bitcast($0)"},
    {Opcode::kAdd, "$0 + $1"},
    {Opcode::kSub, "$0 - $1"},
    {Opcode::kMul, "$0 * $1"},
    {Opcode::kDiv, "wk_div($0, $1)"},
    {Opcode::kNeg, "-$0"},
    {Opcode::kAbs, "abs($0)"},
    {Opcode::kMin, "wk_min($0, $1)"},
    {Opcode::kMax, "wk_max($0, $1)"},
    {Opcode::kPow, "wk_pow($0, $1)"},
    {Opcode::kLess, "$0 < $1"},
    {Opcode::kEqual, "$0 == $1"},
    {Opcode::kAnd, "$0 && $1"},
    {Opcode::kOr, "$0 || $1"},
    {Opcode::kNot, "!$0"},
    {Opcode::kBitAnd, "$0 & $1"},
    {Opcode::kBitOr, "$0 | $1"},
    {Opcode::kBitXor, "$0 ^ $1"},
    {Opcode::kShiftLeft, "$0 << int($1)"},
    {Opcode::kShiftRight, "$0 >> int($1)"},
    {Opcode::kMulHigh, "mul_high($0, $1)"},
    {Opcode::kTrunc, "wk_trunc($0)"},
    {Opcode::kRoundEven, "wk_round_even($0)"},
    {Opcode::kIsNan, "isnan($0)"},
    {Opcode::kCopySign, "wk_copysign($0, $1)"},
    {Opcode::kSqrt, "wk_sqrt($0)"},
    {Opcode::kHypot, "wk_hypot($0, $1)"},
    {Opcode::kExp, "wk_exp($0)"},
    {Opcode::kLog, "wk_log($0)"},
    {Opcode::kSin, "wk_sin($0)"},
    {Opcode::kCos, "wk_cos($0)"},
    {Opcode::kAtan2, "wk_atan2($0, $1)"},
};
static_assert(std::size(kPatterns) == kOpcodeCount - 5,
              "each has one, but the leaves, the cast and the stand-in");

std::string GlslAtom(const Index::Atom& atom) {
  using enum Index::Kind;
  if (atom.kind == kVariable) return absl::StrCat("v", atom.number);
  const bool divides = atom.kind == kQuotient || atom.kind == kRemainder;
  const char* function =
      divides ? (atom.kind == kQuotient ? "quot(" : "rem(") : (atom.kind == kMin ? "min(" : "max(");
  return absl::StrCat(function, GlslIndex(atom.a), ", ", GlslIndex(divides ? atom.number : atom.b),
                      ")");
}

absl::Status Lacks(DType dtype, absl::string_view feature) {
  return absl::UnimplementedError(
      absl::StrCat(Name(dtype), " needs the Vulkan feature ", feature,
                   ", which this device lacks; use a 32-bit type or another device"));
}

}  // namespace

std::string RegisterType(DType dtype) { return kSpellings[static_cast<int>(dtype)].in_register; }
std::string StorageType(DType dtype) { return kSpellings[static_cast<int>(dtype)].in_storage; }

std::string GlslLiteral(Scalar value, DType dtype) {
  if (IsComplex(dtype)) {
    return absl::StrCat(RegisterType(dtype), "(", GlslLiteral({value.re}, PartOf(dtype)), ", ",
                        GlslLiteral({value.im}, PartOf(dtype)), ")");
  }
  const auto low = static_cast<uint32_t>(value.re);
  switch (dtype) {
    case DType::kBool:
      return value.re != 0 ? "true" : "false";
    case DType::kFloat32:
      return absl::StrFormat("uintBitsToFloat(0x%xu)",
                             std::bit_cast<uint32_t>(static_cast<float>(value.real())));
    case DType::kFloat64:
      return absl::StrFormat("packDouble2x32(uvec2(0x%xu, 0x%xu))", low, value.re >> 32);
    case DType::kInt64:
    case DType::kUint64:
      return absl::StrFormat("%s(0x%xul)", RegisterType(dtype), value.re);
    default:
      return absl::StrFormat("%s(0x%xu)", RegisterType(dtype), low);
  }
}

absl::string_view GlslPattern(Opcode opcode) {
  return std::ranges::find(kPatterns, opcode, &std::pair<Opcode, const char*>::first)->second;
}

std::string GlslIndex(const Index& index) {
  std::string text;
  const auto append_sign = [&](int64_t n) {
    if (!text.empty()) text += n < 0 ? " - " : " + ";
    if (text.empty() && n < 0) text += "-";
  };
  for (const auto& [atom, factor] : index.multiples()) {
    append_sign(factor);
    if (std::abs(factor) != 1) absl::StrAppend(&text, std::abs(factor), " * ");
    text += GlslAtom(*atom);
  }
  if (index.constant() != 0 || text.empty()) {
    append_sign(index.constant());
    absl::StrAppend(&text, std::abs(index.constant()));
  }
  return text;
}

std::string Narrowed(const std::string& value, DType dtype) {
  if (dtype == DType::kBool || SizeOf(dtype) >= 4) return value;
  return absl::StrCat("bitfieldExtract(", value, ", 0, ", 8 * SizeOf(dtype), ")");
}

std::string Converted(const std::string& value, DType from, DType to) {
  // Mesa 22 compares a sign-extended integer with a constant wrongly, so hide the extension.
  if (RegisterType(from) == "int" && SizeOf(to) == 8 && !IsFloating(to)) {
    return absl::StrCat(RegisterType(to), "(packInt2x32(ivec2(", value, ", ", value, " >> 31)))");
  }
  return absl::StrCat(RegisterType(to), "(", value, ")");
}

std::string FromStorage(const std::string& element, DType dtype) {
  if (dtype == DType::kBool) return absl::StrCat("uint(", element, ") != 0u");
  return SizeOf(PartOf(dtype)) >= 4 ? element
                                    : absl::StrCat(RegisterType(dtype), "(", element, ")");
}

std::string ToStorage(const std::string& value, DType dtype) {
  if (dtype == DType::kBool) return absl::StrCat("uint8_t(uint(", value, "))");
  return SizeOf(PartOf(dtype)) >= 4 ? value : absl::StrCat(StorageType(dtype), "(", value, ")");
}

absl::Status CheckArithmetic(DType dtype, const DeviceLimits& limits) {
  if (SizeOf(PartOf(dtype)) < 8) return absl::OkStatus();
  if (IsFloating(dtype)) return limits.float64 ? absl::OkStatus() : Lacks(dtype, "shaderFloat64");
  return limits.int64 ? absl::OkStatus() : Lacks(dtype, "shaderInt64");
}

absl::Status CheckStorage(DType dtype, const DeviceLimits& limits) {
  const int width = SizeOf(PartOf(dtype));
  if (width == 1 && !limits.storage8) return Lacks(dtype, "storageBuffer8BitAccess");
  if (width == 2 && !limits.storage16) return Lacks(dtype, "storageBuffer16BitAccess");
  return CheckArithmetic(dtype, limits);
}

}  // namespace wavekiln::vulkan

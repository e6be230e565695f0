#include "wavekiln/graph/dtype.h"

#include <algorithm>
#include <array>

#include "wavekiln/graph/spelling.h"

namespace wavekiln {
namespace {

using enum DType;

struct Traits {
  const char* name;
  int size;
  DType part;
};

constexpr std::array<Traits, kDTypeCount> kTraits = {{
    {"bool", 1, kBool},
    {"int8", 1, kInt8},
    {"int16", 2, kInt16},
    {"int32", 4, kInt32},
    {"int64", 8, kInt64},
    {"uint8", 1, kUint8},
    {"uint16", 2, kUint16},
    {"uint32", 4, kUint32},
    {"uint64", 8, kUint64},
    {"float32", 4, kFloat32},
    {"float64", 8, kFloat64},
    {"complex64", 8, kFloat32},
    {"complex128", 16, kFloat64},
    {"cint16", 4, kInt16},
    {"cint32", 8, kInt32},
    {"cint64", 16, kInt64},
    {"float16", 2, kFloat16},
    {"bfloat16", 2, kBfloat16},
}};

// Whether NumPy counts a cast between two real types as safe.
bool Holds(DType wide, DType narrow) {
  if (wide == narrow || narrow == kBool || wide == kFloat64) return true;
  if (IsFloating(narrow) || (IsSigned(narrow) && IsUnsigned(wide))) return false;
  return SizeOf(wide) > SizeOf(narrow);
}

}  // namespace

std::string Name(DType dtype) { return kTraits[static_cast<int>(dtype)].name; }

absl::StatusOr<DType> ParseDType(absl::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (name == kTraits[i].name) return static_cast<DType>(i);
  }
  return UnknownName("dtype", name, NamesOf(kTraits));
}

int SizeOf(DType dtype) { return kTraits[static_cast<int>(dtype)].size; }

DType PartOf(DType dtype) { return kTraits[static_cast<int>(dtype)].part; }

std::optional<DType> ComplexOf(DType part) {
  for (const DType dtype : {kComplex64, kComplex128, kCint16, kCint32, kCint64}) {
    if (PartOf(dtype) == part) return dtype;
  }
  return std::nullopt;
}

bool IsFloating(DType dtype) {
  return PartOf(dtype) == kFloat32 || PartOf(dtype) == kFloat64 || IsHalf(dtype);
}
bool IsSigned(DType dtype) { return PartOf(dtype) >= kInt8 && PartOf(dtype) <= kInt64; }
bool IsUnsigned(DType dtype) { return dtype >= kUint8 && dtype <= kUint64; }

DType UnsignedOf(DType dtype) {
  constexpr int kStep = static_cast<int>(kUint8) - static_cast<int>(kInt8);
  return IsSigned(dtype) ? static_cast<DType>(static_cast<int>(dtype) + kStep) : dtype;
}

DType Promote(DType a, DType b) {
  if (IsHalf(a)) return a == b || SizeOf(b) == 1 ? a : Promote(b, kFloat32);
  if (IsHalf(b)) return Promote(b, a);
  constexpr std::array kNarrowestFirst = {kBool,  kUint8,  kInt8,  kUint16,  kInt16,  kUint32,
                                          kInt32, kUint64, kInt64, kFloat32, kFloat64};
  const DType part = *std::find_if(kNarrowestFirst.begin(), kNarrowestFirst.end(), [&](DType t) {
    return Holds(t, PartOf(a)) && Holds(t, PartOf(b));
  });
  return IsComplex(a) || IsComplex(b) ? *ComplexOf(part) : part;
}

}  // namespace wavekiln

// Element types, and NumPy 2's rules for mixing them.
#ifndef WAVEKILN_GRAPH_DTYPE_H_
#define WAVEKILN_GRAPH_DTYPE_H_

#include <complex>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace wavekiln {

enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kCint16,
  kCint32,
  kCint64,
  // These are for storage. Arithmetic on them is in float32.
  kFloat16,
  kBfloat16,
};
inline constexpr int kDTypeCount = 18;

std::string Name(DType dtype);
absl::StatusOr<DType> ParseDType(absl::string_view name);

// Bytes per element.
int SizeOf(DType dtype);

// The type of a complex type's two parts; any other type is its own part.
DType PartOf(DType dtype);
// The complex type with these parts, if there is one.
std::optional<DType> ComplexOf(DType part);

inline bool IsComplex(DType dtype) { return PartOf(dtype) != dtype; }
inline bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }
// These three look at the part: complex64 is floating and cint16 is a signed integer.
bool IsFloating(DType dtype);
bool IsSigned(DType dtype);
bool IsUnsigned(DType dtype);

// The unsigned type of the same width, for a signed integer; any other real type is its own.
DType UnsignedOf(DType dtype);

// The type of `a + b`.
DType Promote(DType a, DType b);
// The type of `sqrt(a)`: the least floating type of 32 bits or more that holds it.
inline DType Floating(DType dtype) { return Promote(dtype, DType::kFloat32); }

// The elements of cint16, cint32 and cint64.
template <typename T>
struct ComplexInteger {
  T re;
  T im;
  bool operator==(const ComplexInteger&) const = default;
};
using Cint16 = ComplexInteger<int16_t>;
using Cint32 = ComplexInteger<int32_t>;
using Cint64 = ComplexInteger<int64_t>;

template <typename T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int kStep = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    constexpr DType kNarrowest = std::is_signed_v<T> ? DType::kInt8 : DType::kUint8;
    return static_cast<DType>(static_cast<int>(kNarrowest) + kStep);
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::kFloat64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::kComplex64;
  } else if constexpr (std::is_same_v<T, Cint16>) {
    return DType::kCint16;
  } else if constexpr (std::is_same_v<T, Cint32>) {
    return DType::kCint32;
  } else if constexpr (std::is_same_v<T, Cint64>) {
    return DType::kCint64;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>, "not an element type");
    return DType::kComplex128;
  }
}

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_DTYPE_H_

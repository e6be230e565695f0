#include "wavekiln/graph/scalar.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace wavekiln {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
T NumberOf(Scalar value, DType dtype) {
  if (IsFloating(dtype)) return static_cast<T>(value.real());
  return IsSigned(dtype) ? static_cast<T>(value.integer()) : static_cast<T>(value.re);
}

Scalar ConvertPart(Scalar value, DType from, DType to) {
  if (to == DType::kFloat32) return Scalar::Float(NumberOf<float>(value, from));
  if (to == DType::kFloat64) return Scalar::Float(NumberOf<double>(value, from));
  if (to == DType::kBool) return Scalar::Int(NumberOf<double>(value, from) != 0 ? 1 : 0);
  if (!IsFloating(from)) return {Wrap(value.re, to)};
  const double x = value.real();
  if (std::isnan(x)) return {};
  if (x <= NumberOf<double>(Lowest(to), to)) return Lowest(to);
  if (x >= NumberOf<double>(Highest(to), to)) return Highest(to);
  return x < 0 ? Scalar::Int(static_cast<int64_t>(x)) : Scalar{static_cast<uint64_t>(x)};
}

uint64_t LoadPart(DType part, const std::byte* parts, int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, parts + index * SizeOf(part), SizeOf(part));
  if (part != DType::kFloat32) return Wrap(bits, part);
  return Scalar::Float(std::bit_cast<float>(static_cast<uint32_t>(bits))).re;
}

void StorePart(uint64_t bits, DType part, std::byte* parts, int64_t index) {
  if (part == DType::kFloat32) {
    bits = std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  }
  std::memcpy(parts + index * SizeOf(part), &bits, SizeOf(part));
}

}  // namespace

uint64_t Wrap(uint64_t bits, DType dtype) {
  if (dtype == DType::kBool) return bits != 0 ? 1 : 0;
  const int spare = 64 - 8 * SizeOf(dtype);
  bits <<= spare;
  return IsSigned(dtype) ? static_cast<uint64_t>(static_cast<int64_t>(bits) >> spare)
                         : bits >> spare;
}

Scalar Lowest(DType dtype) {
  if (IsFloating(dtype)) return Scalar::Float(-kInfinity);
  return {IsSigned(dtype) ? ~Highest(dtype).re : 0};
}

Scalar Highest(DType dtype) {
  if (IsFloating(dtype)) return Scalar::Float(kInfinity);
  if (IsSigned(dtype)) return {(uint64_t{1} << (8 * SizeOf(dtype) - 1)) - 1};
  return {Wrap(~uint64_t{0}, dtype)};
}

Scalar Convert(Scalar value, DType from, DType to) {
  const auto part = [&](uint64_t bits) { return ConvertPart({bits}, PartOf(from), PartOf(to)).re; };
  return {part(value.re), IsComplex(to) ? part(value.im) : 0};
}

Scalar LoadScalar(DType dtype, const std::byte* elements, int64_t index) {
  if (!IsComplex(dtype)) return {LoadPart(dtype, elements, index)};
  return {LoadPart(PartOf(dtype), elements, 2 * index),
          LoadPart(PartOf(dtype), elements, 2 * index + 1)};
}

void StoreScalar(Scalar value, DType dtype, std::byte* elements, int64_t index) {
  if (IsComplex(dtype)) {
    StorePart(value.re, PartOf(dtype), elements, 2 * index);
    StorePart(value.im, PartOf(dtype), elements, 2 * index + 1);
  } else {
    StorePart(value.re, dtype, elements, index);
  }
}

}  // namespace wavekiln

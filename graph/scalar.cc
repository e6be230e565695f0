#include "wavekiln/graph/scalar.h"

#include <algorithm>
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

class HalfFormat {
 public:
  explicit HalfFormat(DType dtype) : digits_(dtype == DType::kFloat16 ? 10 : 7) {}

  // The leading digit, and any carry of the rounding, add to the exponent's field.
  uint64_t BitsOf(double x) const {
    const uint64_t sign = std::signbit(x) ? 0x8000 : 0;
    if (!std::isfinite(x)) return sign | infinity_ | (std::isnan(x) ? 1 << (digits_ - 1) : 0);
    const int exponent = std::max(std::ilogb(x), 1 - bias_);
    const int64_t whole = std::llrint(std::ldexp(std::abs(x), digits_ - exponent));
    return sign | std::min<int64_t>(((exponent + bias_ - 1) << digits_) + whole, infinity_);
  }

  double ValueOf(uint64_t bits) const {
    const auto size = static_cast<int>(bits & 0x7fff);
    const int field = std::max(size >> digits_, 1);
    const double x = size < infinity_
                         ? std::ldexp(size - ((field - 1) << digits_), field - bias_ - digits_)
                         : (size == infinity_ ? kInfinity : NAN);
    return (bits & 0x8000) != 0 ? -x : x;
  }

 private:
  int digits_;  // After the point.
  int bias_ = 0x3fff >> digits_;
  int infinity_ = (2 * bias_ + 1) << digits_;
};

Scalar ConvertPart(Scalar value, DType from, DType to) {
  if (IsHalf(to))
    return Scalar::Float(
        HalfFormat(to).ValueOf(HalfFormat(to).BitsOf(NumberOf<double>(value, from))));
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
  if (IsHalf(part)) return Scalar::Float(HalfFormat(part).ValueOf(bits)).re;
  if (part != DType::kFloat32) return Wrap(bits, part);
  return Scalar::Float(std::bit_cast<float>(static_cast<uint32_t>(bits))).re;
}

void StorePart(uint64_t bits, DType part, std::byte* parts, int64_t index) {
  if (IsHalf(part)) bits = HalfFormat(part).BitsOf(std::bit_cast<double>(bits));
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

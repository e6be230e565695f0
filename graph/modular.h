// Arithmetic modulo a prime below 2^64, on the host.

#ifndef WAVEKILN_GRAPH_MODULAR_H_
#define WAVEKILN_GRAPH_MODULAR_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"

namespace wavekiln {

// Operands need not be reduced. The modulus is not 0.
uint64_t MulMod(uint64_t a, uint64_t b, uint64_t modulus);
uint64_t PowMod(uint64_t base, uint64_t exponent, uint64_t modulus);

bool IsPrime(uint64_t n);

// The integers modulo an odd prime.
class PrimeField {
 public:
  static absl::StatusOr<PrimeField> Create(uint64_t modulus);

  uint64_t modulus() const { return modulus_; }
  // 0 gives 0.
  uint64_t Inverse(uint64_t x) const { return PowMod(x, modulus_ - 2, modulus_); }
  uint64_t Divide(uint64_t a, uint64_t b) const { return MulMod(a, Inverse(b), modulus_); }
  // The least g whose powers are all of 1 to p - 1.
  uint64_t PrimitiveRoot() const;
  // g^((p - 1) / order), if the order divides p - 1.
  absl::StatusOr<uint64_t> RootOfUnity(uint64_t order) const;
  // The inverse of that.
  absl::StatusOr<uint64_t> InverseRootOfUnity(uint64_t order) const;
  // 1, x, x^2, ...: for a root, apfloat's table of w. Constant() puts it in a graph.
  std::vector<uint64_t> Powers(uint64_t x, size_t count) const;
  // The least n > 0 for which x^n is 1; or 0, if x is a multiple of p.
  uint64_t OrderOf(uint64_t x) const;

  // Transforms have the lengths 2^k and 3 x 2^k that divide p - 1.
  bool HasTransform(uint64_t length) const;
  uint64_t LongestTransform() const;
  // The shortest, and so the cheapest, with at least that many points.
  absl::StatusOr<uint64_t> TransformFor(uint64_t points) const;

 private:
  explicit PrimeField(uint64_t modulus) : modulus_(modulus) {}

  uint64_t modulus_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_MODULAR_H_

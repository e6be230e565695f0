// Arithmetic modulo an odd prime, as Terms and Values.

#ifndef WAVEKILN_GRAPH_RESIDUES_H_
#define WAVEKILN_GRAPH_RESIDUES_H_

#include "wavekiln/graph/value.h"

namespace wavekiln {

// Modulo 2^64. An odd number is its own inverse in 3 bits, and each of Newton's steps doubles that.
constexpr uint64_t WrappingInverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (int bits = 3; bits < 64; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

// Residues are uint32 or uint64 below the modulus. Multiplication is Montgomery's, with R = 2^32 or
// 2^64. Only factors are kept times R, so data is never converted.
class Residues {
 public:
  Residues(uint64_t modulus, DType dtype) : modulus_(modulus), dtype_(dtype) {}

  uint64_t modulus() const { return modulus_; }
  DType dtype() const { return dtype_; }

  // From any value of the dtype.
  Term Reduced(const Term& x) const;
  Term Add(const Term& a, const Term& b) const;
  Term Sub(const Term& a, const Term& b) const;

  // In these, x need not be reduced. The product of two factors is a factor.
  uint64_t FactorOf(uint64_t x) const;
  Term FactorOf(const Term& x) const;
  Term Times(const Term& x, const Term& factor) const;
  Term Times(const Term& x, uint64_t constant) const {
    return Times(x, Literal(FactorOf(constant)));
  }
  Term Mul(const Term& x, const Term& y) const { return Times(x, FactorOf(y)); }
  // The exponent is unsigned.
  Term Pow(const Term& x, const Term& exponent) const;

  // [bases, count]: the first powers of each base, as factors.
  Tensor PowerTable(const std::vector<uint64_t>& bases, int64_t count) const;
  // Multiplies element [..., r, i] by bases[r]^(first + i), and so reduces it.
  Value TimesPowers(const Value& x, const std::vector<uint64_t>& bases, int64_t first = 0) const;

  // The prim::Fft over the last axis of reduced values, which takes a length of 1 too. `inverse`
  // only marks it as the way back.
  Value Transform(const Value& x, uint64_t root, bool inverse) const;

 private:
  Term Literal(uint64_t value) const { return Term::Literal({Wrap(value, dtype_)}, dtype_); }
  uint64_t highest() const { return Highest(dtype_).re; }

  uint64_t modulus_;
  DType dtype_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_RESIDUES_H_

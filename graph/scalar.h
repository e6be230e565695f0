// One element of any dtype, as the host computes with it.
#ifndef WAVEKILN_GRAPH_SCALAR_H_
#define WAVEKILN_GRAPH_SCALAR_H_

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "wavekiln/graph/dtype.h"

namespace wavekiln {

// Each part is the bits of a double if the dtype is floating, or else an integer extended to 64
// bits. The dtype is kept by whoever holds the scalar. All-zero bits are zero in every dtype.
struct Scalar {
  uint64_t re = 0;
  uint64_t im = 0;

  static Scalar Float(double value) { return {std::bit_cast<uint64_t>(value)}; }
  static Scalar Int(int64_t value) { return {static_cast<uint64_t>(value)}; }
  static Scalar Complex(std::complex<double> z) { return {Float(z.real()).re, Float(z.imag()).re}; }

  double real() const { return std::bit_cast<double>(re); }
  int64_t integer() const { return static_cast<int64_t>(re); }
  std::complex<double> complex() const { return {real(), std::bit_cast<double>(im)}; }

  bool operator==(const Scalar&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Scalar& scalar) {
    return H::combine(std::move(state), scalar.re, scalar.im);
  }
};

// The low bits of `bits` as a real integer dtype would hold them.
uint64_t Wrap(uint64_t bits, DType dtype);

// The ends of a real dtype's range: infinities, if it is floating.
Scalar Lowest(DType dtype);
Scalar Highest(DType dtype);

// Converts part by part. Integers wrap. A float becomes an integer by truncation; it saturates, and
// NaN gives 0. Conversion to a narrower float rounds.
Scalar Convert(Scalar value, DType from, DType to);

Scalar LoadScalar(DType dtype, const std::byte* elements, int64_t index);
void StoreScalar(Scalar value, DType dtype, std::byte* elements, int64_t index);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_SCALAR_H_

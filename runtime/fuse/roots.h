// Roots of unity, quickly enough that tables need not be kept from one plan to the next.

#ifndef WAVEKILN_RUNTIME_FUSE_ROOTS_H_
#define WAVEKILN_RUNTIME_FUSE_ROOTS_H_

#include <complex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// exp(-2 pi i k / n), as a product of two exact ones.
class Roots {
 public:
  explicit Roots(int64_t n);

  // For k in [0, n). It is exact on the axes.
  std::complex<double> operator[](int64_t k) const;

 private:
  int64_t n_;
  int fine_bits_;
  std::vector<std::complex<double>> fine_;
  std::vector<std::complex<double>> coarse_;
};

// Of a complex type, from its elements by their flat positions.
Tensor ComplexTable(const TensorType& type,
                    absl::FunctionRef<std::complex<double>(int64_t)> element);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_ROOTS_H_

#include "wavekiln/runtime/fuse/roots.h"

#include <bit>

#include "wavekiln/graph/host_fft.h"

namespace wavekiln {

Roots::Roots(int64_t n) : n_(n), fine_bits_(static_cast<int>(std::bit_width<uint64_t>(n)) / 2) {
  for (int64_t k = 0; k < int64_t{1} << fine_bits_; ++k) fine_.push_back(RootOfUnity(k, n));
  for (int64_t k = 0; k < n; k += std::ssize(fine_)) coarse_.push_back(RootOfUnity(k, n));
}

std::complex<double> Roots::operator[](int64_t k) const {
  if (4 * k == n_ || 2 * k == n_ || 4 * k == 3 * n_) return RootOfUnity(k, n_);
  const std::complex<long double> a = coarse_[k >> fine_bits_];
  const std::complex<long double> b = fine_[k & (std::ssize(fine_) - 1)];
  return {static_cast<double>(a.real() * b.real() - a.imag() * b.imag()),
          static_cast<double>(a.real() * b.imag() + a.imag() * b.real())};
}

Tensor ComplexTable(const TensorType& type,
                    absl::FunctionRef<std::complex<double>(int64_t)> element) {
  Tensor table = Tensor::Uninitialized(type);
  const auto fill = [&]<typename T>(std::span<T> values) {
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = static_cast<T>(element(i));
  };
  fill(table.mutable_values<std::complex<float>>());
  fill(table.mutable_values<std::complex<double>>());
  return table;
}

}  // namespace wavekiln

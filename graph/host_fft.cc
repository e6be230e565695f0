#include "wavekiln/graph/host_fft.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "wavekiln/graph/modular.h"

namespace wavekiln {

std::complex<double> RootOfUnity(int64_t k, int64_t n) {
  k = (k % n + n) % n;
  const int64_t quarters = (8 * k + n) / (2 * n);
  const long double angle = std::numbers::pi_v<long double> * (4 * k - quarters * n) / (2 * n);
  std::complex<double> root(static_cast<double>(std::cos(angle)),
                            static_cast<double>(-std::sin(angle)));
  for (int64_t i = 0; i < quarters; ++i) root = {root.imag(), -root.real()};
  return root;
}

std::vector<uint64_t> HostNtt(const std::vector<uint64_t>& x, uint64_t root, uint64_t modulus) {
  const size_t n = x.size();
  if (n == 1) return x;
  // Horner's rule, over the transforms of every second or third element.
  const size_t radix = n % 2 == 0 ? 2 : 3;
  std::vector<uint64_t> result(n);
  for (size_t first = radix; first-- > 0;) {
    std::vector<uint64_t> part(n / radix);
    for (size_t i = 0; i < part.size(); ++i) part[i] = x[first + i * radix];
    part = HostNtt(part, PowMod(root, radix, modulus), modulus);
    uint64_t power = 1;
    for (size_t k = 0; k < n; ++k, power = MulMod(power, root, modulus)) {
      result[k] = (static_cast<__uint128_t>(result[k]) * power + part[k % part.size()]) % modulus;
    }
  }
  return result;
}

HostFft::HostFft(int64_t length) {
  const bool direct = std::has_single_bit<uint64_t>(length);
  const auto size = static_cast<int64_t>(std::bit_ceil<uint64_t>(direct ? length : 2 * length));
  for (int64_t k = 0; k < size / 2; ++k) roots_.push_back(RootOfUnity(k, size));
  if (direct) return;
  work_.resize(size);
  chirp_spectrum_.resize(size);
  for (int64_t k = 0; k < length; ++k) {
    chirp_.push_back(RootOfUnity(k * k, 2 * length));
    chirp_spectrum_[k] = std::conj(chirp_[k]) / static_cast<double>(size);
    chirp_spectrum_[(size - k) % size] = chirp_spectrum_[k];
  }
  Radix2(chirp_spectrum_);
}

void HostFft::Radix2(std::span<std::complex<double>> x) const {
  const size_t n = x.size();
  for (size_t i = 1, reversed = 0; i < n; ++i) {
    reversed ^= n - (n >> (std::countr_zero(i) + 1));
    if (i < reversed) std::swap(x[i], x[reversed]);
  }
  for (size_t half = 1; half < n; half *= 2) {
    const size_t stride = n / (2 * half);
    for (size_t start = 0; start < n; start += 2 * half) {
      for (size_t k = 0; k < half; ++k) {
        const std::complex<double> odd = x[start + half + k] * roots_[k * stride];
        x[start + half + k] = x[start + k] - odd;
        x[start + k] += odd;
      }
    }
  }
}

void HostFft::Run(std::span<std::complex<double>> row, bool inverse) {
  if (chirp_.empty()) {
    Radix2(row);
  } else {
    std::fill(work_.begin(), work_.end(), 0);
    for (size_t k = 0; k < row.size(); ++k) work_[k] = row[k] * chirp_[k];
    Radix2(work_);
    for (size_t k = 0; k < work_.size(); ++k) work_[k] = std::conj(work_[k] * chirp_spectrum_[k]);
    Radix2(work_);
    for (size_t k = 0; k < row.size(); ++k) row[k] = std::conj(work_[k]) * chirp_[k];
  }
  if (inverse) std::reverse(row.begin() + 1, row.end());
}

}  // namespace wavekiln

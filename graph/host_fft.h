// A plain FFT for the host evaluator, and the roots of unity that kernels share with it.
#ifndef WAVEKILN_GRAPH_HOST_FFT_H_
#define WAVEKILN_GRAPH_HOST_FFT_H_

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace wavekiln {

// exp(-2 pi i k / n). It is exact on the axes.
std::complex<double> RootOfUnity(int64_t k, int64_t n);

// Of a length 2^k or 3 x 2^k, which is the order of the root.
std::vector<uint64_t> HostNtt(const std::vector<uint64_t>& x, uint64_t root, uint64_t modulus);

// Any length, in O(n log n): radix 2, and Bluestein's method for the rest.
class HostFft {
 public:
  explicit HostFft(int64_t length);

  // In place and unscaled.
  void Run(std::span<std::complex<double>> row, bool inverse);

 private:
  using Vector = std::vector<std::complex<double>>;

  void Radix2(std::span<std::complex<double>> x) const;

  Vector roots_;
  Vector chirp_;  // Empty for a power of two.
  Vector chirp_spectrum_;
  Vector work_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_HOST_FFT_H_

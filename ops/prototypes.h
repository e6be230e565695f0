// Analog low-pass filters with an edge at 1 rad/s, and what turns them into others.

#ifndef WAVEKILN_OPS_PROTOTYPES_H_
#define WAVEKILN_OPS_PROTOTYPES_H_

#include <complex>
#include <vector>

namespace wavekiln {

struct Zpk {
  using Roots = std::vector<std::complex<double>>;

  // Ripples are in dB: the most in the pass band, and the least loss in the stop band.
  static Zpk Butterworth(int order);
  static Zpk Chebyshev1(int order, double pass);
  static Zpk Chebyshev2(int order, double stop);
  static Zpk Elliptic(int order, double pass, double stop);

  // These put s / edge, 1 / s, and (s + centre^2 / s) in the place of s.
  Zpk Stretched(double edge) const;
  Zpk Inverted() const;
  Zpk Banded(double centre) const;
  // By s = (z - 1) / (z + 1).
  Zpk Digital() const;

  // For a digital one: rows of b0, b1, b2, 1, a1, a2. Each pair of poles gets its nearest zeros,
  // and those nearest to the unit circle come last.
  std::vector<double> Sections() const;
  // b and then a, each as long as the other.
  std::vector<double> Polynomials() const;

  Roots zeros = {};
  Roots poles = {};
  double gain = 1;
};

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_PROTOTYPES_H_

#include "wavekiln/ops/prototypes.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wavekiln {
namespace {

using Root = std::complex<double>;
using std::numbers::pi;

constexpr Root kI(0, 1);

double EpsilonOf(double decibels) {
  return std::sqrt(std::expm1(decibels * std::numbers::ln10 / 10));
}

// The product of (s - zero) over that of (s - pole), by turns so that it stays in range.
double RatioAt(double s, const Zpk& filter) {
  Root ratio = 1;
  for (size_t i = 0; i < filter.poles.size(); ++i)
    ratio *= (i < filter.zeros.size() ? s - filter.zeros[i] : 1) / (s - filter.poles[i]);
  return ratio.real();
}

Zpk WithGainAtZero(Zpk filter, double gain) {
  filter.gain = gain / RatioAt(0, filter);
  return filter;
}

// An even filter with ripples starts at the bottom of one.
double RippleAtZero(int order, double pass) {
  return order % 2 == 0 ? std::pow(10, -pass / 20) : 1;
}

// Jacobi's functions by Landen's falling moduli. Arguments are in quarter periods.
class Jacobi {
 public:
  // The modulus and its complement, since either may be too near 1 to give the other.
  Jacobi(double k, double complement) : moduli_{k} {
    while (k > 1e-17 && complement > 0) {
      k = std::pow(k / (1 + complement), 2);
      complement = 2 * std::sqrt(complement) / (1 + complement);
      moduli_.push_back(k);
    }
  }

  Root Sn(Root u) const {
    Root w = std::sin(u * (pi / 2));
    for (size_t n = moduli_.size(); --n > 0;) w = (1 + moduli_[n]) * w / (1.0 + moduli_[n] * w * w);
    return w;
  }

  // The v for which Sn(i v) is i y.
  double ImaginaryArgument(double y) const {
    for (size_t n = 1; n < moduli_.size(); ++n)
      y *= 2 / (1 + moduli_[n]) / (1 + std::hypot(1, moduli_[n - 1] * y));
    return std::asinh(y) / (pi / 2);
  }

 private:
  std::vector<double> moduli_;
};

bool IsReal(Root z) { return std::abs(z.imag()) <= 2e-14 * std::abs(z); }

// One of each conjugate pair, and then the real ones.
Zpk::Roots UpperHalf(Zpk::Roots roots, size_t count) {
  roots.resize(count);
  std::erase_if(roots, [](Root z) { return !IsReal(z) && z.imag() < 0; });
  std::ranges::sort(roots, {}, [](Root z) { return std::tuple(IsReal(z), z.real(), z.imag()); });
  return roots;
}

// The root of the least cost, and then its conjugate, or the next real one.
template <typename Cost>
Zpk::Roots TakePair(Zpk::Roots& roots, Cost cost) {
  Zpk::Roots pair;
  while (pair.size() < 2) {
    const auto best = std::ranges::min_element(
        roots, {}, [&](Root z) { return std::pair(!pair.empty() && !IsReal(z), cost(z)); });
    pair.push_back(*best);
    if (!IsReal(*best)) pair.push_back(std::conj(*best));
    roots.erase(best);
  }
  return pair;
}

}  // namespace

Zpk Zpk::Butterworth(int order) {
  Zpk filter;
  for (int m = 1 - order; m < order; m += 2)
    filter.poles.push_back(-std::polar(1.0, pi * m / (2 * order)));
  return filter;
}

Zpk Zpk::Chebyshev1(int order, double pass) {
  Zpk filter;
  for (int m = 1 - order; m < order; m += 2)
    filter.poles.push_back(
        -std::sinh(Root(std::asinh(1 / EpsilonOf(pass)), pi * m / 2) / static_cast<double>(order)));
  return WithGainAtZero(filter, RippleAtZero(order, pass));
}

Zpk Zpk::Chebyshev2(int order, double stop) {
  Zpk filter;
  for (int m = 1 - order; m < order; m += 2) {
    if (m != 0) filter.zeros.push_back(kI / std::sin(pi * m / (2 * order)));
    filter.poles.push_back(-1.0 / std::sinh(Root(std::asinh(EpsilonOf(stop)), pi * m / 2) /
                                            static_cast<double>(order)));
  }
  return WithGainAtZero(filter, 1);
}

Zpk Zpk::Elliptic(int order, double pass, double stop) {
  if (order < 2) return Chebyshev1(order, pass);
  const double k1 = EpsilonOf(pass) / EpsilonOf(stop);
  const double k1_complement = std::sqrt(1 - k1 * k1);
  // The degree equation gives the ratio k of the bands' edges.
  double complement = std::pow(k1_complement, order);
  for (int m = 1; m < order; m += 2)
    complement *= std::pow(Jacobi(k1_complement, k1).Sn(static_cast<double>(m) / order).real(), 4);
  const double k = std::sqrt(1 - complement * complement);
  const Jacobi jacobi(k, complement);
  const double v = Jacobi(k1, k1_complement).ImaginaryArgument(1 / EpsilonOf(pass)) / order;
  Zpk filter;
  for (const double side : {1, -1}) {
    for (int m = 1 - order % 2; m < order; m += 2) {
      const double u = side * m / order;
      if (m != 0) filter.zeros.push_back(kI / (k * jacobi.Sn(u).real()));
      if (m != 0 || side > 0) filter.poles.push_back(kI * jacobi.Sn({-u, v}));
    }
  }
  return WithGainAtZero(filter, RippleAtZero(order, pass));
}

Zpk Zpk::Stretched(double edge) const {
  Zpk filter = *this;
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root *= edge;
  }
  filter.gain *= std::pow(edge, poles.size() - zeros.size());
  return filter;
}

Zpk Zpk::Inverted() const {
  Zpk filter = {zeros, poles, gain * RatioAt(0, *this)};
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root = 1.0 / root;
  }
  filter.zeros.resize(poles.size());
  return filter;
}

Zpk Zpk::Banded(double centre) const {
  const auto split = [&](const Roots& roots) {
    Roots halves;
    for (const double side : {1, -1}) {
      for (const Root root : roots)
        halves.push_back(root / 2.0 + side * std::sqrt(root * root / 4.0 - centre * centre));
    }
    return halves;
  };
  Zpk filter = {split(zeros), split(poles), gain};
  filter.zeros.resize(poles.size() + zeros.size());
  return filter;
}

Zpk Zpk::Digital() const {
  Zpk filter = {zeros, poles, gain * RatioAt(1, *this)};
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root = (1.0 + root) / (1.0 - root);
  }
  filter.zeros.resize(poles.size(), -1);
  return filter;
}

std::vector<double> Zpk::Sections() const {
  const size_t count = std::max<size_t>(poles.size() + poles.size() % 2, 2);
  Roots spare_zeros = UpperHalf(zeros, count);
  Roots spare_poles = UpperHalf(poles, count);
  std::vector<double> rows;
  while (!spare_poles.empty()) {
    Zpk section = {.poles =
                       TakePair(spare_poles, [](Root p) { return std::abs(1 - std::abs(p)); })};
    section.zeros = TakePair(spare_zeros, [&](Root z) { return std::abs(z - section.poles[0]); });
    if (spare_poles.empty()) section.gain = gain;
    const std::vector<double> row = section.Polynomials();
    rows.insert(rows.begin(), row.begin(), row.end());
  }
  return rows;
}

std::vector<double> Zpk::Polynomials() const {
  std::vector<double> both;
  for (const Roots* roots : {&zeros, &poles}) {
    Roots product = {roots == &zeros ? gain : 1};
    for (const Root root : *roots) {
      product.emplace_back();
      for (size_t i = product.size(); --i > 0;) product[i] -= root * product[i - 1];
    }
    both.resize(both.size() + poles.size() - roots->size());
    for (const Root coefficient : product) both.push_back(coefficient.real());
  }
  return both;
}

}  // namespace wavekiln

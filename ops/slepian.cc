// Slepian's windows are the eigenvectors of a tridiagonal matrix. Bisection finds each value, and
// inverse iteration its vector.

#include <cmath>
#include <numbers>
#include <numeric>

#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

class SlepianMatrix {
 public:
  SlepianMatrix(int64_t length, double half_bandwidth) : pivots_(length) {
    const auto n = static_cast<double>(length);
    for (int i = 0; i < length; ++i) {
      diagonal_.push_back(std::pow((n - 1) / 2 - i, 2) *
                          std::cos(2 * std::numbers::pi * half_bandwidth / n));
      beside_.push_back(i * (n - i) / 2);
    }
  }

  // That of the greatest value but `number`.
  std::vector<double> Vector(int64_t number) {
    const auto n = static_cast<double>(pivots_.size());
    double low = -n * n;
    double high = n * n;
    while (high - low > 4e-16 * n * n) {
      const double middle = (low + high) / 2;
      (Factor(middle) > number ? low : high) = middle;
    }
    Factor(high);
    std::vector<double> x(pivots_.size());
    std::iota(x.begin(), x.end(), 1);
    for (int round = 0; round < 4; ++round) {
      for (size_t i = 1; i < x.size(); ++i) x[i] -= beside_[i] / pivots_[i - 1] * x[i - 1];
      for (size_t i = x.size(); i-- > 0;)
        x[i] = (x[i] - (i + 1 < x.size() ? beside_[i + 1] * x[i + 1] : 0)) / pivots_[i];
      const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
      for (double& element : x) element /= norm;
    }
    return x;
  }

 private:
  // Of the matrix less `shift`. It gives the number of values above that.
  int64_t Factor(double shift) {
    int64_t above = 0;
    for (size_t i = 0; i < pivots_.size(); ++i) {
      const double pivot =
          diagonal_[i] - shift - (i > 0 ? beside_[i] * beside_[i] / pivots_[i - 1] : 0);
      pivots_[i] = std::abs(pivot) < 1e-20 ? -1e-20 : pivot;
      above += pivots_[i] > 0 ? 1 : 0;
    }
    return above;
  }

  std::vector<double> diagonal_;
  std::vector<double> beside_;  // Of each element and the one before it.
  std::vector<double> pivots_;
};

}  // namespace

absl::StatusOr<std::vector<double>> SlepianValues(int64_t length, double half_bandwidth,
                                                  int64_t count) {
  const auto n = static_cast<double>(length);
  if (half_bandwidth <= 0 || half_bandwidth >= n / 2 || count > length)
    return Invalid("for ", length, " samples, NW must be above 0 and below ", n / 2,
                   ", and Kmax at most ", length);
  if (Elements({length, count}) > 1 << 24)
    return PastLimit(count, " windows of ", length, " samples are past the limit of 2^24 values");
  SlepianMatrix matrix(length, half_bandwidth);
  std::vector<double> values;
  for (int64_t k = 0; k < count; ++k) {
    const std::vector<double> x = matrix.Vector(k);
    // An even one has a positive sum, and an odd one starts with a positive lobe.
    const auto lobe = std::ranges::find_if(
        x, [&](double value) { return value * value > std::max(1e-7, 1 / n); });
    const double sign = k % 2 == 0        ? std::accumulate(x.begin(), x.end(), 0.0)
                        : lobe != x.end() ? *lobe
                                          : x[0];
    for (const double value : x) values.push_back(sign < 0 ? -value : value);
  }
  return values;
}

}  // namespace wavekiln

#include "wavekiln/runtime/vulkan/glsl/butterfly.h"

#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"

namespace wavekiln::vulkan {
namespace {

class ButterflyWriter {
 public:
  using Names = std::vector<std::string>;

  ButterflyWriter(const Ring& ring, const TwiddleLoader& load) : ring_(ring), load_(load) {}

  // The transform of x[i] t^(power * i), where t is the stage's twiddle. Cooley and Tukey's split
  // goes down to primes, and each level takes its share of the twiddles. So a level of radix 2 is
  // six FMAs for two points, and few twiddles are alive at once.
  Names Dft(const Names& x, int power) {
    const int n = static_cast<int>(x.size());
    if (n == 1) return x;
    const auto outer = static_cast<int>(PrimeFactors(n)[0]);
    int coprime = n;
    while (coprime % outer == 0) coprime /= outer;
    if (!load_ && coprime > 1) return WithoutRotations(x, coprime);
    const int inner = n / outer;
    std::vector<Names> columns(inner);
    for (int r = 0; r < outer; ++r) {
      Names strided;
      for (int i = r; i < n; i += outer) strided.push_back(x[i]);
      const Names part = Dft(strided, power * outer);
      for (int k = 0; k < inner; ++k) columns[k].push_back(part[k]);
    }
    Names y(n);
    for (int k = 0; k < inner; ++k) {
      const Names column =
          outer == 2 ? Two(columns[k], {power, 1, k, n}) : Odd(columns[k], {power, 1, k, n});
      for (int r = 0; r < outer; ++r) y[k + r * inner] = column[r];
    }
    return y;
  }

  const std::string& text() const { return text_; }

 private:
  // t^(unit * multiple) w^k, where w has order n.
  struct Factor {
    int unit;
    int multiple;
    int k;
    int n;
  };

  // Good and Thomas's split, for two factors that have none in common.
  Names WithoutRotations(const Names& x, int inner) {
    const int n = static_cast<int>(x.size());
    const int outer = n / inner;
    std::vector<Names> columns(inner);
    for (int r = 0; r < outer; ++r) {
      Names row;
      for (int i = 0; i < inner; ++i) row.push_back(x[(r * inner + i * outer) % n]);
      for (int k = 0; const std::string& bin : Dft(row, 1)) columns[k++].push_back(bin);
    }
    for (Names& column : columns) column = Dft(column, 1);
    Names y;
    for (int k = 0; k < n; ++k) y.push_back(columns[k % inner][k % outer]);
    return y;
  }

  // Moves the quarter turns of the factor to x, where they are free.
  std::string Turned(std::string x, Factor& factor) {
    for (; ring_.part && factor.n % 4 == 0 && 4 * factor.k >= factor.n; factor.k -= factor.n / 4)
      x = Let("-times_i(", x, ")");
    return x;
  }

  // Powers of two come from the table, and the others are products of those.
  std::string Twiddle(int unit, int multiple) {
    const int rest = multiple & (multiple - 1);
    if (rest == 0) {
      std::string& loaded = twiddles_[unit * multiple];
      return loaded = loaded.empty() ? Let(load_(unit * multiple)) : loaded;
    }
    return Let("times(", Twiddle(unit, rest), ", ", Twiddle(unit, multiple - rest), ")");
  }

  // Empty for 1.
  std::string NameOf(const Factor& factor) {
    std::string root = factor.k == 0 ? "" : ring_.root(factor.k, factor.n);
    if (!load_) return root;
    const std::string twiddle = Twiddle(factor.unit, factor.multiple);
    return root.empty() ? twiddle : Let("times(", twiddle, ", ", root, ")");
  }

  std::string Times(const std::string& x, Factor factor) {
    const std::string turned = Turned(x, factor);
    const std::string name = NameOf(factor);
    return name.empty() ? turned : Let("times(", turned, ", ", name, ")");
  }

  Names Two(const Names& x, Factor factor) {
    const std::string turned = Turned(x[1], factor);
    const std::string name = NameOf(factor);
    if (ring_.part && !name.empty()) {
      const std::string sum = Let("times_plus(", turned, ", ", name, ", ", x[0], ")");
      return {sum, Let("fma(", x[0], ", Point(2), -", sum, ")")};
    }
    const std::string other = Times(turned, factor);
    return {Plus(x[0], other), Minus(x[0], other)};
  }

  Names Odd(Names x, const Factor& factor) {
    for (int r = 1; r < std::ssize(x); ++r)
      x[r] = Times(x[r], {factor.unit, r, factor.k * r, factor.n});
    return ring_.part ? OddPrime(x) : Three(x);
  }

  // In any ring, 1 + w + w^2 is 0, so one product is enough.
  Names Three(const Names& x) {
    const std::string turned = Let("times(", Minus(x[1], x[2]), ", ", ring_.root(1, 3), ")");
    return {Plus(x[0], Plus(x[1], x[2])), Plus(Minus(x[0], x[2]), turned),
            Minus(Minus(x[0], x[1]), turned)};
  }

  // Pairs x[j] with x[n - j], so that every product is by a real constant.
  Names OddPrime(const Names& x) {
    const int n = static_cast<int>(x.size());
    Names sums(n / 2 + 1);
    Names differences(n / 2 + 1);
    std::string total = x[0];
    for (int j = 1; j <= n / 2; ++j) {
      sums[j] = Plus(x[j], x[n - j]);
      differences[j] = Minus(x[j], x[n - j]);
      total = Plus(total, sums[j]);
    }
    Names y(n, total);
    for (int k = 1; k <= n / 2; ++k) {
      // The first sine is left out of the odd part until that is added.
      const double sine = RootOfUnity(k, n).imag();
      std::string even = x[0];
      std::string odd = differences[1];
      for (int j = 1; j <= n / 2; ++j) {
        const std::complex<double> root = RootOfUnity(int64_t{j} * k, n);
        even = Fma(sums[j], root.real(), even);
        if (j > 1) odd = Fma(differences[j], root.imag() / sine, odd);
      }
      odd = Let("times_i(", odd, ")");
      y[k] = Fma(odd, sine, even);
      y[n - k] = Fma(odd, -sine, even);
    }
    return y;
  }

  std::string Plus(const std::string& a, const std::string& b) {
    return Let("plus(", a, ", ", b, ")");
  }
  std::string Minus(const std::string& a, const std::string& b) {
    return Let("minus(", a, ", ", b, ")");
  }
  std::string Fma(const std::string& a, double factor, const std::string& b) {
    return Let("fma(", a, ", Point(", GlslLiteral(Scalar::Float(factor), *ring_.part), "), ", b,
               ")");
  }

  template <typename... Pieces>
  std::string Let(const Pieces&... pieces) {
    const auto [entry, is_new] =
        names_.emplace(absl::StrCat(pieces...), absl::StrCat("t", names_.size()));
    if (is_new) absl::StrAppend(&text_, "  Point ", entry->second, " = ", entry->first, ";\n");
    return entry->second;
  }

  const Ring& ring_;
  const TwiddleLoader& load_;
  std::string text_;
  std::map<std::string, std::string> names_;  // By their values.
  std::map<int, std::string> twiddles_;       // By their powers.
};

}  // namespace

std::string ButterflySource(const std::string& name, int radix, const Ring& ring,
                            const TwiddleLoader& load) {
  ButterflyWriter::Names x;
  for (int i = 0; i < radix; ++i) x.push_back(absl::StrCat("x[", i, "]"));
  ButterflyWriter writer(ring, load);
  const ButterflyWriter::Names y = writer.Dft(x, 1);
  std::string text =
      absl::StrCat("void ", name, "(inout Point x[", radix, "], int k) {\n", writer.text());
  for (int i = 0; i < radix; ++i) absl::StrAppend(&text, "  ", x[i], " = ", y[i], ";\n");
  return text + "}\n";
}

}  // namespace wavekiln::vulkan

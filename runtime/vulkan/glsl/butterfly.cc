#include "wavekiln/runtime/vulkan/glsl/butterfly.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"

namespace wavekiln::vulkan {
namespace {

using Names = std::vector<std::string>;

// Four comes first, since its own rotations are free.
int FirstFactor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

class ButterflyWriter {
 public:
  explicit ButterflyWriter(const Ring& ring) : ring_(ring) {}

  // Cooley and Tukey's split, down to primes.
  Names Dft(const Names& x) {
    const int n = static_cast<int>(x.size());
    const int outer = FirstFactor(n);
    if (n == 2) return {Plus(x[0], x[1]), Minus(x[0], x[1])};
    if (outer == n) return ring_.part ? OddPrime(x) : Three(x);
    const int inner = n / outer;
    std::vector<Names> columns(inner);
    for (int r = 0; r < outer; ++r) {
      Names strided;
      for (int i = r; i < n; i += outer) strided.push_back(x[i]);
      const Names part = Dft(strided);
      for (int k = 0; k < inner; ++k) columns[k].push_back(Rotated(part[k], r * k, n));
    }
    Names y(n);
    for (int k = 0; k < inner; ++k) {
      const Names column = Dft(columns[k]);
      for (int r = 0; r < outer; ++r) y[k + r * inner] = column[r];
    }
    return y;
  }

  const std::string& text() const { return text_; }

 private:
  // In any ring, 1 + w + w^2 is 0, so one product is enough.
  Names Three(const Names& x) {
    const std::string turned = Rotated(Minus(x[1], x[2]), 1, 3);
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
      sums[j] = Let(x[j], " + ", x[n - j]);
      differences[j] = Let(x[j], " - ", x[n - j]);
      absl::StrAppend(&total, " + ", sums[j]);
    }
    Names y(n, Let(total));
    for (int k = 1; k <= n / 2; ++k) {
      std::string even = x[0];
      std::string odd;
      for (int j = 1; j <= n / 2; ++j) {
        const std::complex<double> root = RootOfUnity(int64_t{j} * k, n);
        absl::StrAppend(&even, " + ", sums[j], " * ", Real(root.real()));
        absl::StrAppend(&odd, j > 1 ? " + " : "", differences[j], " * ", Real(root.imag()));
      }
      even = Let(even);
      odd = Let("times_i(", odd, ")");
      y[k] = Let(even, " + ", odd);
      y[n - k] = Let(even, " - ", odd);
    }
    return y;
  }

  // x w^k, where w has order n.
  std::string Rotated(const std::string& x, int k, int n) {
    if (k == 0) return x;
    if (ring_.part && 4 * k == n) return Let("-times_i(", x, ")");
    if (ring_.part && 2 * k == n) return Let("-", x);
    return Let("times(", x, ", ", ring_.root(k, n), ")");
  }

  std::string Plus(const std::string& a, const std::string& b) {
    return Let("plus(", a, ", ", b, ")");
  }
  std::string Minus(const std::string& a, const std::string& b) {
    return Let("minus(", a, ", ", b, ")");
  }
  std::string Real(double value) const { return GlslLiteral(Scalar::Float(value), *ring_.part); }

  template <typename... Pieces>
  std::string Let(const Pieces&... value) {
    std::string name = absl::StrCat("t", temporaries_++);
    absl::StrAppend(&text_, "  Point ", name, " = ", value..., ";\n");
    return name;
  }

  const Ring& ring_;
  std::string text_;
  int temporaries_ = 0;
};

}  // namespace

std::string ButterflySource(const std::string& name, int radix, const Ring& ring) {
  Names x;
  for (int i = 0; i < radix; ++i) x.push_back(absl::StrCat("x[", i, "]"));
  ButterflyWriter writer(ring);
  const Names y = writer.Dft(x);
  std::string text = absl::StrCat("void ", name, "(inout Point x[", radix, "]) {\n", writer.text());
  for (int i = 0; i < radix; ++i) absl::StrAppend(&text, "  ", x[i], " = ", y[i], ";\n");
  return text + "}\n";
}

}  // namespace wavekiln::vulkan

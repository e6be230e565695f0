#include "wavekiln/runtime/cpu/row_fft.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_join.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/runtime/cpu/roots.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln::cpu {
namespace {

// The largest comes last, where it needs no twiddles.
std::vector<int> RadicesOf(int points, bool is_modular) {
  std::vector<int> radices;
  int twos = 0;
  for (const int64_t prime : PrimeFactors(points)) {
    if (prime == 2) ++twos;
    if (prime != 2) radices.push_back(static_cast<int>(prime));
  }
  while (twos > 0) {
    const int bits = std::min(twos, is_modular || twos == 4 ? 2 : 3);
    radices.push_back(1 << bits);
    twos -= bits;
  }
  std::ranges::sort(radices);
  return radices;
}

// The root to each of these powers.
Tensor FactorsOf(const prim::Fft& fft, DType point, int points, const std::vector<int>& powers) {
  const TensorType type = {point, {std::ssize(powers)}};
  if (!fft.is_modular()) {
    const Roots roots(points);
    return ComplexTable(type, [&](int64_t i) { return roots[powers[i]]; });
  }
  const Tensor all = Residues(fft.modulus, point).PowerTable({fft.root}, points);
  Tensor factors = Tensor::Uninitialized(type);
  const size_t size = SizeOf(point);
  for (std::byte* next = factors.mutable_bytes().data(); const int power : powers)
    next = std::copy_n(&all.bytes()[power * size], size, next);
  return factors;
}

}  // namespace

RowFft::RowFft(const LinkCode& link)
    : fft_(link.fft),
      length_(link.length),
      points_(static_cast<int>(length_ / (fft_.real ? 2 : 1))),
      part_(PartOf(link.result)),
      schedule_{{}, {0}, fft_.modulus} {
  std::vector<int> powers;
  int span = points_;
  for (const int radix : RadicesOf(points_, fft_.is_modular())) {
    const int step = points_ / span;
    span /= radix;
    schedule_.stages.push_back({radix, span, nullptr, nullptr});
    for (int k = 0; k < radix; ++k) powers.push_back(k * (points_ / radix));
    for (int j = 0; j < span; ++j) {
      for (int k = 1; k < radix; ++k) powers.push_back(j * k * step);
    }
    // Output k of a stage's butterflies is the next digit of the bin, from the lowest up.
    std::vector<int32_t>& starts = schedule_.starts;
    for (int i = step; span > 1 && i < step * radix; ++i) starts.push_back(starts[i - step] + span);
  }
  const DType point = PointType(fft_, link.result);
  factors_ = FactorsOf(fft_, point, points_, powers);
  for (const std::byte* next = factors_.bytes().data();
       FftSchedule::Stage & stage : schedule_.stages) {
    stage.roots = next;
    stage.twiddles = next += stage.radix * SizeOf(point);
    next += stage.span * (stage.radix - 1) * SizeOf(point);
  }
  if (!fft_.real) return;
  const Roots roots(length_);
  tangles_ = ComplexTable({point, {points_ / 2 + 1}}, [&](int64_t k) {
    const std::complex<double> w = roots[k] * fft_.scale;
    return fft_.inverse ? std::complex(w.imag(), w.real())
                        : std::complex(w.imag(), -w.real()) / 2.0;
  });
}

double RowFft::cost() const { return 2 * points_ * std::log2(points_); }

std::string RowFft::Describe() const {
  return absl::StrJoin(schedule_.stages, " x ",
                       [](std::string* text, const FftSchedule::Stage& stage) {
                         absl::StrAppend(text, stage.radix);
                       });
}

void RowFft::Run(const Products& loops, Planes samples, Planes bins, int lanes) const {
  const auto type = static_cast<int>(part_);
  const int64_t point_bytes = int64_t{lanes} * SizeOf(part_);
  const auto points = [&](Planes x, bool is_real) {
    return is_real ? Points{x.re, x.re + point_bytes, 2 * lanes, lanes}
                   : Points{x.re, x.im, lanes, lanes};
  };
  Points in = points(samples, fft_.real && !fft_.inverse);
  Points out = points(bins, fft_.real && fft_.inverse);
  if (fft_.real && fft_.inverse) {
    for (const int k : {0, points_}) std::memset(samples.im + k * point_bytes, 0, point_bytes);
    loops.untangle[type](in, points_, tangles_.bytes().data(), fft_.scale);
  }
  // An inverse transform is a forward one with the parts exchanged on both sides.
  if (fft_.inverse && !fft_.is_modular()) {
    std::swap(in.re, in.im);
    std::swap(out.re, out.im);
  }
  loops.fft[type](schedule_, in, out);
  if (fft_.real && !fft_.inverse) {
    for (std::byte* plane : {bins.re, bins.im})
      std::memcpy(plane + points_ * point_bytes, plane, point_bytes);
    loops.untangle[type](out, points_, tangles_.bytes().data(), fft_.scale / 2);
  }
}

}  // namespace wavekiln::cpu

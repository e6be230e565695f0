#include "wavekiln/runtime/cpu/row_fft.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"

namespace wavekiln::cpu {
namespace {

// The largest comes last, where it needs no twiddles.
std::vector<int> RadicesOf(int points) {
  std::vector<int> radices;
  int twos = 0;
  for (const int64_t prime : PrimeFactors(points)) {
    if (prime == 2) ++twos;
    if (prime != 2) radices.push_back(static_cast<int>(prime));
  }
  while (twos > 0) {
    const int bits = std::min(twos, twos == 4 ? 2 : 3);
    radices.push_back(1 << bits);
    twos -= bits;
  }
  std::ranges::sort(radices);
  return radices;
}

std::vector<int> RootPowers(int radix, int step) {
  std::vector<int> powers;
  for (int k = 0; radix <= kLargestUnrolled && k < radix; ++k) powers.push_back(k * step);
  for (int j = 1; radix > kLargestUnrolled && 2 * j < radix; ++j) {
    for (int k = 1; 2 * k < radix; ++k) powers.push_back(j * k % radix * step);
  }
  return powers;
}

}  // namespace

int StrandsFor(int64_t points, DType part, const DeviceLimits& limits) {
  const int strands = std::max(limits.subgroup_size * 4 / SizeOf(part), 4);
  const bool fits = points % strands == 0 && points / strands >= strands &&
                    points <= kMostLonePoints && strands <= kLargestUnrolled;
  return fits ? strands : 0;
}

RowFft::RowFft(const LinkCode& link, int strands)
    : fft_(link.fft),
      length_(link.length),
      points_(static_cast<int>(PointsOf(fft_, length_))),
      part_(PartOf(link.result)),
      schedule_{.places = {0},
                .join = {strands},
                .is_inverse = fft_.inverse && !fft_.is_modular(),
                .modulus = fft_.modulus} {
  const Powers all = fft_.is_modular()
                         ? Powers(Residues(fft_.modulus, part_).PowerTable({fft_.root}, points_))
                         : Powers(Roots(points_));
  MakeStages(all, points_ / std::max(strands, 1));
  if (strands > 0) MakeJoin(all, strands);
  if (fft_.real) MakeTangles();
}

// The parts of each `block` of factors lie in planes.
const void* RowFft::Factors(const Powers& all, const std::vector<int>& powers, double scale,
                            int block) {
  const int parts = fft_.is_modular() ? 1 : 2;
  Tensor& table =
      tables_.emplace_back(Tensor::Uninitialized({part_, {parts * std::ssize(powers)}}));
  if (const auto* residues = std::get_if<Tensor>(&all)) {
    const size_t size = SizeOf(part_);
    for (std::byte* next = table.mutable_bytes().data(); const int power : powers)
      next = std::copy_n(&residues->bytes()[power * size], size, next);
    return table.bytes().data();
  }
  const Roots& roots = std::get<Roots>(all);
  const auto fill = [&]<typename T>(std::span<T> values) {
    for (size_t first = 0; 2 * first < values.size(); first += block) {
      for (size_t i = first; i < first + block; ++i) {
        const std::complex<double> factor = roots[powers[i]] * scale;
        values[first + i] = static_cast<T>(factor.real());
        values[first + i + block] = static_cast<T>(factor.imag());
      }
    }
  };
  fill(table.mutable_values<float>());
  fill(table.mutable_values<double>());
  return table.bytes().data();
}

void RowFft::MakeStages(const Powers& all, int points) {
  std::vector<int32_t>& places = schedule_.places;
  std::vector<int> powers;
  std::vector<std::pair<size_t, size_t>> starts;  // Of each stage's roots and twiddles.
  int span = points;
  for (const int radix : RadicesOf(points)) {
    // Between an output of a butterfly and the digit of the bin, from the lowest up.
    const auto digit = [&](int i) { return schedule_.is_inverse && i > 0 ? radix - i : i; };
    const int step = points_ / span;
    span /= radix;
    schedule_.stages.push_back({radix, span});
    const std::vector<int> own = RootPowers(radix, points_ / radix);
    starts.emplace_back(powers.size(), powers.size() + own.size());
    powers.insert(powers.end(), own.begin(), own.end());
    for (int j = 0; j < span; ++j) {
      for (int i = 1; i < radix; ++i) powers.push_back(Signed(j * digit(i) * step));
    }
    const size_t known = places.size();
    for (int k = 1; k < radix && (span > 1 || schedule_.join.radix > 0); ++k) {
      for (size_t i = 0; i < known; ++i) places.push_back(places[i] + digit(k) * span);
    }
  }
  const auto* factors = static_cast<const std::byte*>(Factors(all, powers));
  const size_t size = SizeOf(part_) * (fft_.is_modular() ? 1 : 2);
  for (size_t i = 0; i < starts.size(); ++i) {
    schedule_.stages[i].roots = factors + starts[i].first * size;
    schedule_.stages[i].twiddles = factors + starts[i].second * size;
  }
}

void RowFft::MakeJoin(const Powers& all, int strands) {
  const int span = points_ / strands;
  std::vector<int> powers;
  for (int next = 0; next < span; next += strands) {
    const int first = std::min(next, span - strands);
    for (int j = 0; j < strands; ++j) {
      for (int k = first; k < first + strands; ++k) powers.push_back(Signed(j * k));
    }
  }
  schedule_.join = {strands, span, Factors(all, RootPowers(strands, span)),
                    Factors(all, powers, fft_.real ? 1 : fft_.scale, strands)};
}

void RowFft::MakeTangles() {
  const Roots roots(length_);
  const int count = points_ / 2 + kLargestUnrolled + 1;
  std::byte* const bytes =
      tables_.emplace_back(TensorType{part_, {2, count}}).mutable_bytes().data();
  const double scale = fft_.scale / (fft_.inverse ? 1 : 2);
  for (int k = 0; k < std::min(count, points_); ++k) {
    const std::complex<double> w = roots[k] * scale;
    StoreScalar(Scalar::Float(w.imag()), part_, bytes, k);
    StoreScalar(Scalar::Float(fft_.inverse ? w.real() : -w.real()), part_, bytes, count + k);
  }
  tangles_ = {points_, {bytes, bytes + int64_t{count} * SizeOf(part_)}, scale, fft_.inverse};
}

double RowFft::cost() const { return 2 * points_ * std::log2(points_); }

std::string RowFft::Describe() const {
  const std::string stages = absl::StrJoin(schedule_.stages, " x ",
                                           [](std::string* text, const FftSchedule::Stage& stage) {
                                             absl::StrAppend(text, stage.radix);
                                           });
  return schedule_.join.radix > 0 ? absl::StrCat(schedule_.join.radix, " strands of ", stages)
                                  : stages;
}

void RowFft::RunAcross(const Transforms& loops, Line samples, Line bins, int lanes) const {
  const auto type = static_cast<int>(part_);
  const auto points = [&](Line x, bool is_real) {
    return is_real ? Points{x.re, static_cast<std::byte*>(x.re) + int64_t{lanes} * SizeOf(part_),
                            2 * lanes, lanes}
                   : Points{x.re, x.im, lanes, lanes};
  };
  const Points in = points(samples, fft_.real && !fft_.inverse);
  const Points out = points(bins, fft_.real && fft_.inverse);
  if (fft_.real && fft_.inverse) loops.untangle_across[type](tangles_, in);
  loops.across[type](schedule_, in, out);
  if (fft_.real && !fft_.inverse) loops.untangle_across[type](tangles_, out);
}

void RowFft::RunAlong(const Transforms& loops, Line samples, Line bins, void* work, Line before,
                      Line after) const {
  const auto type = static_cast<int>(part_);
  if (!fft_.real) {
    loops.along[type](schedule_, samples, work, bins);
  } else if (fft_.inverse) {
    loops.untangle_along[type](tangles_, samples, after);
    loops.along[type](schedule_, after, work, {bins.re, nullptr, bins.is_far});
  } else {
    loops.along[type](schedule_, {samples.re, nullptr, samples.is_far}, work, before);
    loops.untangle_along[type](tangles_, before, bins);
  }
}

}  // namespace wavekiln::cpu

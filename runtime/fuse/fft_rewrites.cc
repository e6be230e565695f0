#include "wavekiln/runtime/fuse/fft_rewrites.h"

#include <algorithm>

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// A value of `like`'s shape that is true on a stretch of the last axis, and needs no memory.
Value Stretch(const Value& like, int64_t start, int64_t count) {
  const Value yes = like.builder().Fill(Term::Literal(Scalar::Int(1), DType::kBool), {count});
  return Broadcast(Padded(yes, 0, start, like.size(like.rank() - 1) - start - count), like.shape());
}

}  // namespace

FftJob FftJob::Of(const Program& program, ValueId fft) {
  const prim::Fft& transform = *program[fft].as<prim::Fft>();
  return {transform, program[transform.inverse ? fft : program[fft].inputs[0]].type.shape,
          program[fft].type.dtype};
}

FftJob FftJob::AsComplex() const {
  FftJob job = *this;
  job.fft.real = false;
  return job;
}

Value FftJob::Apply(const Value& x) const {
  if (fft.is_modular()) return x.builder().Add(fft, {x}, x.type());
  return Transform(x, fft, fft.real && !fft.inverse ? length() / 2 + 1 : length());
}

Value Hermitian(const Value& bins, const FftJob& job) {
  const int last = bins.rank() - 1;
  const Value inner = Stretch(bins, 1, (job.length() - 1) / 2);
  if (job.fft.rank == 1) {
    return Map({inner, bins}, [](const Terms& x) {
      return term::Select(x[0], x[1], term::Cast(term::Real(x[1]), x[1].dtype()));
    });
  }
  const Value mirror = Viewed(bins, bins.shape(), [&](Coords at) {
    for (int axis = bins.rank() - job.fft.rank; axis < last; ++axis) {
      at[axis] = at[axis] * -1 % bins.size(axis);
    }
    // Inner bins need no mirror, so they all read one that is in the cache.
    at[last] = at[last] / (bins.size(last) - 1) * (bins.size(last) - 1);
    return at;
  });
  return Map({inner, bins, mirror}, [](const Terms& x) {
    const Term half = term::Number(0.5, term::Real(x[1]));
    return term::Select(x[0], x[1], term::Mul(term::Add(x[1], term::Conj(x[2])), half));
  });
}

Value LastAxisApart(const Value& x, const FftJob& job, FftRouter route) {
  const int last = x.rank() - 1;
  const int front = x.rank() - job.fft.rank;
  const auto others = [&](const Value& from) {
    const Value moved = MovedAxis(from, last, front);
    const prim::Fft fft{.rank = job.fft.rank - 1, .inverse = job.fft.inverse};
    return MovedAxis(route(moved, {fft, moved.shape(), job.dtype}), front, last);
  };
  FftJob row = job;
  row.fft.rank = 1;
  return job.fft.inverse ? route(others(x), row) : others(route(x, row));
}

Value FirstAxisApart(const Value& x, const FftJob& job, FftRouter route,
                     absl::FunctionRef<Value(const Value&)> between) {
  const int last = x.rank() - 1;
  const int first = x.rank() - job.fft.rank;
  const auto lines = [&](const Value& from) {
    const Value moved = MovedAxis(from, first, last);
    return MovedAxis(route(moved, {{.inverse = job.fft.inverse}, moved.shape(), moved.dtype()}),
                     last, first);
  };
  FftJob others = job;
  --others.fft.rank;
  return job.fft.inverse ? route(between(lines(x)), others) : lines(between(route(x, others)));
}

Value ThroughComplex(const Value& x, const FftJob& job, FftRouter route) {
  const int last = x.rank() - 1;
  const int64_t length = job.length();
  if (!job.fft.inverse)
    return Resized(route(CastTo(x, *ComplexOf(x.dtype())), job.AsComplex()), last, length / 2 + 1);
  const Value both_halves = ViewedAlong(Hermitian(x, job), last, length, [&](const Index& k) {
    return Clamp(Min(k, length - k), x.size(last));
  });
  const Value spectrum =
      Map({Stretch(both_halves, 0, x.size(last)), both_halves},
          [](const Terms& t) { return term::Select(t[0], t[1], term::Conj(t[1])); });
  return Map(route(spectrum, job.AsComplex()), term::Real);
}

Value InPasses(const Value& x, const FftJob& job, Shape lengths, Twiddler twiddle) {
  const int64_t batch = x.elements() / job.length();
  if (job.fft.inverse) std::ranges::reverse(lengths);
  Value data = x;
  int64_t span = 1;  // The length of the transforms that are done.
  for (const int64_t radix : lengths) {
    const int64_t rest = job.length() / (span * radix);
    data = Permuted(Reshaped(data, {batch, radix, rest, span}), {0, 2, 1, 3});
    data = MovedAxis(span > 1 ? twiddle(data, rest) : data, 2, 3);
    FftJob pass = {job.fft, data.shape(), job.dtype};
    if (rest > 1) pass.fft.scale = 1;
    if (job.fft.is_modular()) pass.fft.root = PowMod(job.fft.root, rest * span, job.fft.modulus);
    data = MovedAxis(pass.Apply(data), 3, 2);
    if (rest > 1) data = Stored(data);
    span *= radix;
  }
  return Reshaped(data, x.shape());
}

Value NttInPasses(const Value& x, const FftJob& job, int64_t most_points) {
  const prim::Fft& ntt = job.fft;
  return InPasses(x, job, PassLengths(job.length(), most_points),
                  [&](const Value& y, int64_t step) {
                    std::vector<uint64_t> bases(y.size(y.rank() - 2));
                    for (int64_t r = 0; r < std::ssize(bases); ++r)
                      bases[r] = PowMod(ntt.root, r * step, ntt.modulus);
                    return Residues(ntt.modulus, y.dtype()).TimesPowers(y, bases);
                  });
}

Shape PassLengths(int64_t length, int64_t most) {
  const Shape primes = PrimeFactors(length);
  for (int passes = 2;; ++passes) {
    Shape lengths(passes, 1);
    for (auto prime = primes.rbegin(); prime != primes.rend(); ++prime)
      *std::ranges::min_element(lengths) *= *prime;
    if (std::ranges::max(lengths) <= most) return lengths;
  }
}

Value Stored(const Value& x) {
  return x.builder().Add(prim::View{.index = AxesOf(x.shape()), .is_stored = true}, {x}, x.type());
}

Shape PrimeFactors(int64_t n) {
  Shape primes;
  for (int64_t p = 2; p * p <= n; ++p) {
    for (; n % p == 0; n /= p) primes.push_back(p);
  }
  if (n > 1) primes.push_back(n);
  return primes;
}

}  // namespace wavekiln

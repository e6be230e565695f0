#include "wavekiln/runtime/fuse/bluestein.h"

#include <algorithm>
#include <bit>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/fuse/roots.h"

namespace wavekiln {

int64_t BluesteinLength(const FftJob& job) {
  // A complex row's chirp is even and reaches equally far both ways, so its ends may meet.
  const int64_t least = job.fft.real ? job.length() + job.length() / 2 : 2 * job.length() - 2;
  // A power of two but for a stage or two.
  auto best = static_cast<int64_t>(std::bit_ceil<uint64_t>(least));
  for (const int64_t odd : {3, 5, 7, 9, 15, 25, 35})
    best = std::min<int64_t>(best, odd * std::bit_ceil<uint64_t>(CeilDiv(least, odd)));
  return best;
}

Value Bluestein(const Value& x, const FftJob& job, const BluesteinParts& parts) {
  const int last = x.rank() - 1;
  const int64_t length = job.length();
  const int64_t inputs = x.size(last);
  const bool gives_real = job.fft.real && job.fft.inverse;
  const int64_t outputs = job.fft.real && !gives_real ? length / 2 + 1 : length;
  const int64_t padded = BluesteinLength(job);
  const DType dtype = *ComplexOf(PartOf(x.dtype()));
  const Roots roots(2 * length);
  const auto chirp = [&](int64_t k) {
    const std::complex<double> root = roots[static_cast<int64_t>(__int128{k} * k % (2 * length))];
    return job.fft.inverse ? std::conj(root) : root;
  };
  const auto transform = [&](const Value& y, bool inverse) {
    return parts.route(y, {{.inverse = inverse}, y.shape(), dtype});
  };
  const Tensor filter =
      parts.spectrum(ComplexTable({DType::kComplex128, {padded}},
                                  [&](int64_t k) {
                                    if (k < outputs) return std::conj(chirp(k));
                                    return padded - k < inputs ? std::conj(chirp(padded - k)) : 0;
                                  }),
                     job.fft.scale / static_cast<double>(padded), dtype);
  // Each bin of a real row but the first and Nyquist's stands for its mirror too.
  const Value turned = parts.times(
      gives_real ? Hermitian(x, job) : x, ComplexTable({dtype, {1, inputs}}, [&](int64_t k) {
        return chirp(k) * (gives_real && k > 0 && 2 * k < length ? 2.0 : 1.0);
      }));
  const Value bins = transform(Resized(turned, last, padded), false);
  const Value sums = Resized(transform(parts.times(bins, filter), true), last, outputs);
  const Value result = parts.times(sums, ComplexTable({dtype, {1, outputs}}, chirp));
  return gives_real ? Map(result, term::Real) : result;
}

}  // namespace wavekiln

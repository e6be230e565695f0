// Ways to write an FFT as others, for a back end to route with.

#ifndef WAVEKILN_RUNTIME_FUSE_FFT_REWRITES_H_
#define WAVEKILN_RUNTIME_FUSE_FFT_REWRITES_H_

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

// A transform, and the shape of its signal: for a real one, the real side.
struct FftJob {
  static FftJob Of(const Program& program, ValueId fft);

  int64_t length() const { return signal.back(); }
  int64_t points() const { return Elements({signal.end() - fft.rank, signal.end()}); }
  FftJob AsComplex() const;
  // Adds the transform as it is.
  Value Apply(const Value& x) const;

  prim::Fft fft;
  Shape signal;
  DType dtype;
};

// Adds a transform in whatever way suits the back end.
using FftRouter = absl::FunctionRef<Value(const Value& x, const FftJob& job)>;

// Removes what a real signal cannot have at frequency 0 and at the Nyquist frequency of the last
// axis. In one dimension that is the imaginary part. In more, it is the part that would be
// imaginary once the other axes were transformed.
Value Hermitian(const Value& bins, const FftJob& job);

// For a transform of several axes.
Value LastAxisApart(const Value& x, const FftJob& job, FftRouter route);
// The same, with `between` applied to the half-done data, whose axes are in their own order.
Value FirstAxisApart(const Value& x, const FftJob& job, FftRouter route,
                     absl::FunctionRef<Value(const Value&)> between);
// For a real transform of one axis.
Value ThroughComplex(const Value& x, const FftJob& job, FftRouter route);

// Multiplies element [..., r, i] by the transform's root to the power of r * i * step.
using Twiddler = absl::FunctionRef<Value(const Value& x, int64_t step)>;

// For a complex or a modular transform of one axis. Each pass is a Stockham stage whose butterfly
// is a transform of one of `lengths`. The inverse takes them in the opposite order, so its first
// has the same rows as the forward transform's last, and a convolution does both in one kernel.
Value InPasses(const Value& x, const FftJob& job, Shape lengths, Twiddler twiddle);
// The same in the fewest passes of at most that length, and at least two.
Value NttInPasses(const Value& x, const FftJob& job, int64_t most_points);

// The fewest factors, and at least two, that are at most `most` and as even as they can be. No
// prime factor of `length` is larger than that.
Shape PassLengths(int64_t length, int64_t most);
// From the least up.
Shape PrimeFactors(int64_t n);

// Has it stored, in just this order.
Value Stored(const Value& x);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_FFT_REWRITES_H_

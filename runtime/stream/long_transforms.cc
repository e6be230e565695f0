// A long transform is one of several axes, with twiddles between them. No table is longer than a
// row, so twiddles and chirps are products of a few entries.

#include <algorithm>
#include <bit>
#include <numeric>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/fuse/bluestein.h"
#include "wavekiln/runtime/fuse/roots.h"
#include "wavekiln/runtime/stream/long_axes.h"

namespace wavekiln {
namespace {

// A block of this many columns has runs that are worth reading.
constexpr int64_t kManyColumns = 256;
// A transform needs room for this many times its data, and four times more by Bluestein's method.
constexpr int64_t kTransformRoom = 32;

// The powers of a root of unity: a complex one of that order, or that of a modular transform.
class Powers {
 public:
  Powers(const prim::Fft& fft, int64_t order, DType dtype, int64_t longest_table)
      : fft_(fft), order_(order), dtype_(dtype) {
    const int64_t most = std::clamp<int64_t>(std::bit_width<uint64_t>(longest_table) - 1, 6, 15);
    digit_bits_ = static_cast<int>(CeilDiv(bits_, CeilDiv(bits_, most)));
  }

  DType exponent_type() const { return bits_ <= 32 ? DType::kUint32 : DType::kUint64; }

  // The exponents are below the order, and have the shape of x's last axes.
  Value Times(Value x, const Value& exponents) const {
    const Shape shape = exponents.shape();
    for (int shift = 0; shift < bits_; shift += digit_bits_) {
      const Value digits = Map(exponents, [&](const Term& exponent) {
        const Term mask = term::Number((1 << digit_bits_) - 1, exponent);
        return term::Cast(term::BitAnd(term::ShiftRight(exponent, shift), mask), DType::kInt32);
      });
      const Tensor table = TableOf(int64_t{1} << shift);
      const Index entry = Index::Variable(exponents.rank(), table.elements());
      const Value factors =
          x.builder().Add(prim::View{{entry}, {}, AxesOf(shape), table.elements()},
                          {x.builder().Constant(table), digits}, {dtype_, shape});
      x = Map({x, Broadcast(factors, x.shape())}, [&](const Terms& t) {
        return fft_.is_modular() ? residues().Times(t[0], t[1]) : term::Mul(t[0], t[1]);
      });
    }
    return x;
  }

 private:
  Residues residues() const { return {fft_.modulus, dtype_}; }

  Tensor TableOf(int64_t step) const {
    const TensorType type = {dtype_, {std::min(int64_t{1} << digit_bits_, CeilDiv(order_, step))}};
    if (fft_.is_modular())
      return *residues()
                  .PowerTable({PowMod(fft_.root, step, fft_.modulus)}, type.shape[0])
                  .As(type);
    return ComplexTable(
        type, [&](int64_t k) { return RootOfUnity(fft_.inverse ? -k * step : k * step, order_); });
  }

  prim::Fft fft_;
  int64_t order_;
  DType dtype_;
  int bits_ = static_cast<int>(std::bit_width<uint64_t>(order_ - 1));
  int digit_bits_;
};

// For each element of the shape: its first coordinate, times its position on the other axes, times
// `step`. An iota would need 64-bit integers.
Value TwiddleExponents(ProgramBuilder& builder, const Shape& shape, int64_t step, DType dtype) {
  Values coordinates;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<uint32_t> line(shape[axis]);
    std::iota(line.begin(), line.end(), 0);
    coordinates.push_back(Viewed(builder.Constant(Tensor(line)), shape,
                                 [&](const Coords& at) { return Coords{at[axis]}; }));
  }
  return Map(coordinates, [&](const Terms& t) {
    const auto times = [&](const Term& x, int64_t factor) {
      return term::Mul(term::Cast(x, dtype), Term::Literal(Scalar::Int(factor), dtype));
    };
    Term position = term::Cast(t[1], dtype);
    for (size_t axis = 2; axis < t.size(); ++axis)
      position = term::Add(times(position, shape[axis]), term::Cast(t[axis], dtype));
    return term::Mul(times(t[0], step), position);
  });
}

class TransformShortener {
 public:
  TransformShortener(Shortener& shortener, DType dtype)
      : shortener_(shortener), dtype_(dtype), longest_(shortener.LengthFor(kManyColumns, dtype)) {}

  Value operator()(const Value& x, const FftJob& job) const {
    const Shape primes = PrimeFactors(job.points());
    const int64_t room = kTransformRoom * (primes.back() > 13 ? 4 : 1);
    if (job.points() <= shortener_.LengthFor(room, dtype_)) return job.Apply(x);
    if (job.fft.rank > 1)
      return FirstAxisApart(x, job, *this, [&](const Value& y) { return shortener_.Spilled(y); });
    if (job.fft.real) return ThroughComplex(x, job, *this);
    if (primes.back() <= longest_) return InAxes(x, job);
    // The square of a position has 64 bits.
    return job.length() <= UINT32_MAX ? ByChirps(x, job) : job.Apply(x);
  }

 private:
  // Each axis in turn is transformed in place, which leaves the axes of the bins in reverse.
  Value InAxes(const Value& x, const FftJob& job) const {
    const Shape lengths = PassLengths(job.length(), longest_);
    const int count = static_cast<int>(lengths.size());
    const Powers powers(job.fft, job.length(), dtype_, longest_);
    Shape shape = lengths;
    shape.insert(shape.begin(), x.elements() / job.length());
    Value data = shortener_.Spilled(Reshaped(x, shape));
    int64_t done = 1;
    for (int axis = 1; axis <= count; done *= shape[axis++]) {
      const Value rows = MovedAxis(data, axis, count);
      FftJob pass = {job.fft, rows.shape(), dtype_};
      if (axis < count) pass.fft.scale = 1;
      if (job.fft.is_modular())
        pass.fft.root = PowMod(job.fft.root, job.length() / shape[axis], job.fft.modulus);
      data = MovedAxis(pass.Apply(rows), count, axis);
      if (axis == count) break;
      const Value exponents = TwiddleExponents(x.builder(), {shape.begin() + axis, shape.end()},
                                               done, powers.exponent_type());
      data = shortener_.Spilled(powers.Times(data, exponents));
    }
    std::vector<int> reversed = {0};
    for (int axis = count; axis > 0; --axis) reversed.push_back(axis);
    return shortener_.Spilled(Reshaped(Permuted(data, reversed), x.shape()));
  }

  // Bluestein's method: a convolution with exp(i pi k^2 / n), between two products with its
  // conjugate.
  Value ByChirps(const Value& x, const FftJob& job) const {
    const int last = x.rank() - 1;
    const int64_t length = job.length();
    const int64_t padded = BluesteinLength(job);
    const auto number = [](int64_t value) {
      return Term::Literal(Scalar::Int(value), DType::kUint64);
    };
    const auto times_chirp = [&](const Value& y, const Value& places, bool conjugates) {
      const Powers powers({.inverse = job.fft.inverse != conjugates}, 2 * length, dtype_, longest_);
      return powers.Times(y, Map(places, [&](const Term& k) {
                            const Term square = term::Mul(k, k);
                            const Term whole = term::Mul(term::Div(square, number(2 * length)),
                                                         number(2 * length));
                            return term::Cast(term::Sub(square, whole), powers.exponent_type());
                          }));
    };
    const auto transform = [&](const Value& y, const prim::Fft& fft) {
      return InAxes(y, {fft, y.shape(), dtype_});
    };
    const Value places = CastTo(x.builder().Iota(length), DType::kUint64);
    const Value distances =
        Map(CastTo(x.builder().Iota(padded), DType::kUint64),
            [&](const Term& k) { return term::Min(k, term::Sub(number(padded), k)); });
    const Value reached = Map(distances, [&](const Term& k) {
      return term::Cast(term::Cast(term::Less(k, number(length)), PartOf(dtype_)), dtype_);
    });
    const Value filter = transform(times_chirp(reached, distances, true),
                                   {.scale = job.fft.scale / static_cast<double>(padded)});
    const Value bins = transform(Resized(times_chirp(x, places, false), last, padded), {});
    const Value products = Map({bins, Broadcast(filter, bins.shape())},
                               [](const Terms& t) { return term::Mul(t[0], t[1]); });
    return times_chirp(Resized(transform(products, {.inverse = true}), last, length), places,
                       false);
  }

  Shortener& shortener_;
  DType dtype_;
  int64_t longest_;
};

}  // namespace

Value InShortTransforms(const Value& x, const FftJob& job, Shortener& shortener) {
  const DType dtype = job.fft.is_modular() ? job.dtype : *ComplexOf(PartOf(job.dtype));
  return TransformShortener(shortener, dtype)(x, job);
}

}  // namespace wavekiln

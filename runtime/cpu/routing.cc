#include "wavekiln/runtime/cpu/routing.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/cpu/row_fft.h"
#include "wavekiln/runtime/cpu/steps.h"
#include "wavekiln/runtime/cpu/target.h"
#include "wavekiln/runtime/fuse/bluestein.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"
#include "wavekiln/runtime/fuse/roots.h"
#include "wavekiln/runtime/fuse/schedule.h"

namespace wavekiln::cpu {
namespace {

// Below this, rows that leave lanes empty cost less than a second pass would.
constexpr int64_t kLeastSplitPoints = 1024;
// Rows along a strided axis should leave room in the cache for the lines that they share.
constexpr int64_t kMostPassPoints = 2048;
// A larger table of twiddles is held as two, whose entries are multiplied.
constexpr int64_t kMostTwiddles = 1 << 14;

// A table for the last one or two axes. Its parts lie apart, as they do in registers.
Value Times(const Value& x, const Tensor& table, absl::FunctionRef<Index(const Index&)> column) {
  const auto part = [&](int i) {
    Tensor plane = Tensor::Uninitialized({PartOf(table.dtype()), table.shape()});
    const size_t size = SizeOf(plane.dtype());
    const std::span<std::byte> bytes = plane.mutable_bytes();
    for (size_t at = 0; at < bytes.size(); at += size)
      std::memcpy(&bytes[at], &table.bytes()[2 * at + i * size], size);
    return Viewed(x.builder().Constant(plane), x.shape(), [&](const Coords& at) {
      return Coords{table.shape()[0] > 1 ? at[at.size() - 2] : 0, column(at.back())};
    });
  };
  return Map({x, part(0), part(1)},
             [](const Terms& t) { return term::Mul(t[0], term::Complex(t[1], t[2])); });
}

// Multiplies element [..., r, i] by factor(r, i), where factor(r, i + j) is factor(r, i) times
// factor(r, j). With 1 for `rows`, r is always 0.
Value TimesPowers(const Value& x, int64_t rows,
                  absl::FunctionRef<std::complex<double>(int64_t, int64_t)> factor) {
  const int64_t count = x.size(x.rank() - 1);
  const auto table = [&](int64_t columns, int64_t step) {
    return ComplexTable({x.dtype(), {rows, columns}},
                        [&](int64_t i) { return factor(i / columns, i % columns * step); });
  };
  if (rows * count <= kMostTwiddles)
    return Times(x, table(count, 1), [](const Index& i) { return i; });
  const int64_t fine = int64_t{1} << std::max<int>(std::bit_width<uint64_t>(count) / 2, 4);
  const Value partial =
      Times(x, table(std::min(fine, count), 1), [&](const Index& i) { return i % fine; });
  return Times(partial, table(CeilDiv(count, fine), fine),
               [&](const Index& i) { return i / fine; });
}

bool IsSmooth(int64_t length) { return PrimeFactors(length).back() <= kLargestRadix; }

// Whether the last axis is another one of the source's, so that a row's samples lie far apart.
bool IsMoved(const Value& x) {
  const auto* view = x.builder().program()[x.id()].as<prim::View>();
  return view != nullptr && !view->index.empty() && view->index.back().max() >= 3 &&
         !view->index.back().Reads(x.rank() - 1);
}

class Router {
 public:
  explicit Router(const DeviceLimits& limits) : limits_(limits) {}

  Value operator()(const Value& x, const FftJob& job) const {
    // Planes are stored as they lie, so that each pass finds neighbouring rows side by side.
    if (job.fft.rank == 3) return FirstAxisApart(x, job, *this, Stored);
    if (job.fft.rank == 2) return LastAxisApart(x, job, *this);
    const bool is_smooth = IsSmooth(job.length());
    if (job.fft.real && (job.length() % 2 != 0 || job.length() == 2))
      return is_smooth ? ThroughComplex(x, job, *this) : ByBluestein(x, job);
    const int64_t points = PointsOf(job.fft, job.length());
    const int64_t lanes = limits_.subgroup_size * 4 / SizeOf(PartOf(job.dtype));
    const bool are_few =
        4 * Elements(job.signal) / job.length() <= lanes && points >= kLeastSplitPoints;
    const int64_t most = IsMoved(x) ? kMostColumnPoints : kMostPoints;
    const bool can_be_lone = StrandsFor(points, PartOf(job.dtype), limits_) > 0 && !IsMoved(x);
    if (is_smooth && (can_be_lone || (points <= most && !are_few))) return job.Apply(x);
    if (job.fft.is_modular()) return NttInPasses(x, job, kMostPassPoints);
    if (job.fft.real) return job.fft.inverse ? FromPairs(x, job) : AsPairs(x, job);
    return is_smooth ? InTwiddledPasses(x, job) : ByBluestein(x, job);
  }

 private:
  Value Complex(const Value& x, bool inverse, double scale) const {
    return (*this)(x, {{.inverse = inverse, .scale = scale}, x.shape(), x.dtype()});
  }

  static Value InTwiddledPasses(const Value& x, const FftJob& job) {
    const Roots roots(job.length());
    return InPasses(
        x, job, PassLengths(job.length(), kMostPassPoints), [&](const Value& y, int64_t step) {
          return TimesPowers(y, y.size(y.rank() - 2), [&](int64_t r, int64_t i) {
            return job.fft.inverse ? std::conj(roots[r * i * step]) : roots[r * i * step];
          });
        });
  }

  // As Products::untangle, for `a` and the mirrored `b`.
  static Value Untangled(const Value& a, const Value& b, const FftJob& job) {
    const auto with_mirror = [&](Term (*operation)(const Term&, const Term&)) {
      return Map({a, b}, [&](const Terms& t) { return operation(t[0], term::Conj(t[1])); });
    };
    const Roots roots(job.length());
    const Value odd = TimesPowers(with_mirror(term::Sub), 1, [&](int64_t, int64_t k) {
      return job.fft.inverse ? std::conj(roots[k]) : roots[k];
    });
    return Map({with_mirror(term::Add), odd}, [&](const Terms& t) {
      const Term turned = term::Complex(term::Imag(t[1]), term::Neg(term::Real(t[1])));
      return job.fft.inverse ? term::Sub(t[0], turned) : term::Add(t[0], turned);
    });
  }

  // The last of several passes must put it in order, since it is not read row by row.
  Value OfPairs(const Value& x, bool inverse, double scale) const {
    const Value z = Complex(x, inverse, scale);
    return IsSmooth(x.size(x.rank() - 1)) ? Stored(z) : z;
  }

  // A real row is a complex one of half the length.
  Value AsPairs(const Value& x, const FftJob& job) const {
    const int last = x.rank() - 1;
    const int64_t half = job.length() / 2;
    const Value pairs = Map({Sliced(x, last, 0, half, 2), Sliced(x, last, 1, half, 2)},
                            [](const Terms& t) { return term::Complex(t[0], t[1]); });
    const Value z = OfPairs(pairs, false, job.fft.scale / 2);
    return Untangled(
        ViewedAlong(z, last, half + 1, [&](const Index& k) { return k % half; }),
        ViewedAlong(z, last, half + 1, [&](const Index& k) { return (half - k) % half; }), job);
  }

  Value FromPairs(const Value& x, const FftJob& job) const {
    const int last = x.rank() - 1;
    const int64_t half = job.length() / 2;
    const Value bins = Hermitian(x, job);
    const Value z =
        OfPairs(Untangled(Sliced(bins, last, 0, half), Sliced(bins, last, half, half, -1), job),
                true, job.fft.scale);
    const auto part = [&](Term (*take)(const Term&)) {
      return WithUnitAxis(Map(z, take), last + 1);
    };
    return Reshaped(Joined({part(term::Real), part(term::Imag)}, last + 1), job.signal);
  }

  Value ByBluestein(const Value& x, const FftJob& job) const {
    const auto times = [](const Value& y, const Tensor& table) {
      return Times(y, table, [](const Index& k) { return k; });
    };
    return Bluestein(x, job, {*this, times, std::bind_front(&Router::SpectrumOf, this)});
  }

  // As a table of one row. This back end computes it, here and now.
  Tensor SpectrumOf(const Tensor& signal, double scale, DType dtype) const {
    Program program;
    ProgramBuilder builder(program);
    builder.set_origin(Program::Origin());
    const Value bins = Transform(builder.Constant(signal), {.scale = scale}, signal.elements());
    const Value table = WithUnitAxis(CastTo(bins, dtype), 0);
    program.outputs = {{"table", table.id()}};
    program.signature.outputs = {{"table", table.type()}};
    DeviceLimits limits = limits_;
    limits.subgroup_size = InstructionSets().front().vector_floats;
    limits.max_binding_bytes = kMaxElements;
    return ComputeConstant(*Schedule(program, *MakeTarget(limits), /*fuse=*/true));
  }

  const DeviceLimits& limits_;
};

}  // namespace

Program RouteFfts(const Program& program, const DeviceLimits& limits) {
  return RemoveDeadNodes(Rewrite(program, [&](ValueId id, const Values& inputs, ProgramBuilder&) {
    if (program[id].as<prim::Fft>() == nullptr) return std::optional<Value>();
    return std::optional(Router(limits)(inputs[0], FftJob::Of(program, id)));
  }));
}

}  // namespace wavekiln::cpu

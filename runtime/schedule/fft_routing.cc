#include "wavekiln/runtime/schedule/fft_routing.h"

#include <algorithm>

#include "wavekiln/graph/passes.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/schedule/ntt_passes.h"
#include "wavekiln/runtime/schedule/row_geometry.h"

namespace wavekiln {
namespace {

// A transform, and the shape of its signal: for a real one, the real side.
struct Job {
  prim::Fft fft;
  Shape signal;
  DType dtype;

  int64_t length() const { return signal.back(); }
  int64_t points() const { return Elements({signal.end() - fft.rank, signal.end()}); }
};

Job JobOf(const Program& program, ValueId id) {
  const prim::Fft& fft = *program[id].as<prim::Fft>();
  return {fft, program[fft.inverse ? id : program[id].inputs[0]].type.shape,
          program[id].type.dtype};
}

// VkFFT refuses an odd real length that takes it more than one pass. Bluestein's method, which it
// uses for large prime factors, may pad a row to four times its length.
bool IsAwkwardReal(const Job& job, const DeviceLimits& limits) {
  const int64_t padded_bytes = 4 * job.length() * 2 * SizeOf(PartOf(job.dtype));
  return job.fft.real && job.length() % 2 != 0 && padded_bytes > limits.shared_bytes;
}

// In 2 and 3 dimensions, VkFFT is silently wrong if batch x depth is past one axis of the grid.
bool OverflowsGrid(const Job& job, const DeviceLimits& limits) {
  return job.fft.rank > 1 &&
         Elements({job.signal.begin(), job.signal.end() - 2}) > limits.max_groups;
}

// VkFFT's only scaling is an inverse transform's division by its length.
bool HasOtherScale(const Job& job) {
  const bool normalizes =
      job.fft.inverse && job.fft.scale == 1.0 / static_cast<double>(job.points());
  return job.fft.scale != 1 && !normalizes;
}

// A value of `like`'s shape that is true on a stretch of the last axis, and needs no memory.
Value Stretch(const Value& like, int64_t start, int64_t count) {
  const Value yes = like.builder().Fill(Term::Literal(Scalar::Int(1), DType::kBool), {count});
  return Broadcast(Padded(yes, 0, start, like.size(like.rank() - 1) - start - count), like.shape());
}

// Removes what a real signal cannot have at frequency 0 and at the Nyquist frequency of the last
// axis, since VkFFT lets it leak. In one dimension that is the imaginary part. In more, it is the
// part that would be imaginary once the other axes were transformed.
Value Hermitian(const Value& bins, const Job& job) {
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

class Router {
 public:
  Router(const DeviceLimits& limits, bool fuse) : limits_(limits), fuse_(fuse) {}

  // `is_lone`: VkFFT would take it from memory to memory, with nothing to fuse on either side.
  Value Route(const Value& x, Job job, bool is_lone = false) const {
    if (job.fft.is_modular()) {
      const bool fits = FitsRowKernel(job.fft, job.length(), job.dtype, limits_);
      return fits ? x.builder().Add(job.fft, {x}, x.type()) : NttInPasses(x, job.fft, limits_);
    }
    if (FitsRow(job)) return Apply(x, job);
    if (job.fft.rank > 1 && (IsAwkwardReal(job, limits_) || OverflowsGrid(job, limits_) ||
                             (!is_lone && EachAxisFitsRow(job)))) {
      return LastAxisApart(x, job);
    }
    if (IsAwkwardReal(job, limits_) || (job.fft.real && FitsRow(AsComplex(job)))) {
      return ThroughComplex(x, job);
    }
    const double scale = HasOtherScale(job) ? std::exchange(job.fft.scale, 1) : 1;
    return Scaled(Apply(job.fft.real && job.fft.inverse ? Hermitian(x, job) : x, job), scale);
  }

 private:
  static Job AsComplex(Job job) {
    job.fft.real = false;
    return job;
  }

  static Value Apply(const Value& x, const Job& job) {
    const bool halves = job.fft.real && !job.fft.inverse;
    return Transform(x, job.fft, halves ? job.length() / 2 + 1 : job.length());
  }

  bool FitsRow(const Job& job) const {
    return fuse_ && FitsRowKernel(job.fft, job.length(), job.dtype, limits_);
  }

  // Then the row kernel takes no more passes than VkFFT, and each of them fuses.
  bool EachAxisFitsRow(Job job) const {
    const auto strided = std::span(job.signal).last(job.fft.rank).first(job.fft.rank - 1);
    job.fft.rank = 1;
    return FitsRow(job) && std::ranges::all_of(strided, [&](int64_t length) {
             return length <= MostStridedPoints(limits_) &&
                    FitsRowKernel({}, length, job.dtype, limits_);
           });
  }

  Value ThroughComplex(const Value& x, const Job& job) const {
    const int last = x.rank() - 1;
    const int64_t length = job.length();
    if (!job.fft.inverse) {
      return Resized(Route(CastTo(x, *ComplexOf(x.dtype())), AsComplex(job)), last, length / 2 + 1);
    }
    const Value both_halves = ViewedAlong(Hermitian(x, job), last, length, [&](const Index& k) {
      return Clamp(Min(k, length - k), x.size(last));
    });
    const Value spectrum =
        Map({Stretch(both_halves, 0, x.size(last)), both_halves},
            [](const Terms& t) { return term::Select(t[0], t[1], term::Conj(t[1])); });
    return Map(Route(spectrum, AsComplex(job)), term::Real);
  }

  Value LastAxisApart(const Value& x, const Job& job) const {
    const int last = x.rank() - 1;
    const int front = x.rank() - job.fft.rank;
    const auto others = [&](const Value& from) {
      const Value moved = MovedAxis(from, last, front);
      const prim::Fft fft{.rank = job.fft.rank - 1, .inverse = job.fft.inverse};
      return MovedAxis(Route(moved, {fft, moved.shape(), job.dtype}), front, last);
    };
    Job row = job;
    row.fft.rank = 1;
    return job.fft.inverse ? Route(others(x), row) : others(Route(x, row));
  }

  const DeviceLimits& limits_;
  bool fuse_;
};

}  // namespace

Program RouteFfts(const Program& program, const DeviceLimits& limits, bool fuse) {
  const Router router(limits, fuse);
  std::vector<bool> is_read(program.size());
  for (const Program::Node& node : program.nodes) {
    for (const ValueId input : node.inputs) is_read[input] = true;
  }
  return RemoveDeadNodes(Rewrite(program, [&](ValueId id, const Values& inputs, ProgramBuilder&) {
    if (program[id].as<prim::Fft>() == nullptr) return std::optional<Value>();
    const bool is_lone =
        SuitsVkFft(program, id, limits) && program[program[id].inputs[0]].is_data() && !is_read[id];
    return std::optional(router.Route(inputs[0], JobOf(program, id), is_lone));
  }));
}

bool SuitsVkFft(const Program& program, ValueId id, const DeviceLimits& limits) {
  const Job job = JobOf(program, id);
  return !job.fft.real && !job.fft.is_modular() && !OverflowsGrid(job, limits) &&
         !HasOtherScale(job);
}

}  // namespace wavekiln

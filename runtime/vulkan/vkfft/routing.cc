#include "wavekiln/runtime/vulkan/vkfft/routing.h"

#include <algorithm>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/fuse/bluestein.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"
#include "wavekiln/runtime/fuse/roots.h"
#include "wavekiln/runtime/fuse/spectrum.h"
#include "wavekiln/runtime/vulkan/geometry/row_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/runtime/vulkan/vkfft/sizes.h"

namespace wavekiln::vulkan {
namespace {

// VkFFT refuses an odd real length that takes it more than one pass. Bluestein's method, which it
// uses for large prime factors, may pad a row to four times its length.
bool IsAwkwardReal(const FftJob& job, const DeviceLimits& limits) {
  const int64_t padded_bytes = 4 * job.length() * 2 * SizeOf(PartOf(job.dtype));
  return job.fft.real && job.length() % 2 != 0 && padded_bytes > limits.shared_bytes;
}

Plan::LibraryFft LibraryWork(const FftJob& job, const DeviceLimits& limits) {
  const auto lengths = job.signal.end() - job.fft.rank;
  Plan::LibraryFft work = {.lengths = {lengths, job.signal.end()},
                           .batch = Elements({job.signal.begin(), lengths}),
                           .inverse = job.fft.inverse,
                           .real = job.fft.real,
                           .is_double = PartOf(job.dtype) == DType::kFloat64,
                           .normalize = job.fft.scale != 1};
  work.slice = SliceOf(work, limits);
  return work;
}

bool OverflowsGrid(const FftJob& job, const DeviceLimits& limits) {
  if (job.fft.rank == 1) return false;
  const Plan::LibraryFft work = LibraryWork(job, limits);
  return work.slice * DepthOf(work) > limits.max_groups;
}

// VkFFT's only scaling is an inverse transform's division by its length.
bool HasOtherScale(const FftJob& job) {
  const bool normalizes =
      job.fft.inverse && job.fft.scale == 1.0 / static_cast<double>(job.points());
  return job.fft.scale != 1 && !normalizes;
}

Value TimesRow(const Value& x, const Tensor& table) {
  const Value row = Reshaped(x.builder().Constant(table), {table.elements()});
  return Map({x, Broadcast(row, x.shape())}, [](const Terms& t) { return term::Mul(t[0], t[1]); });
}

Tensor SpectrumOnHost(const Tensor& signal, double scale, DType dtype) {
  const auto samples = signal.values<std::complex<double>>();
  std::vector bins(samples.begin(), samples.end());
  HostFft(signal.elements()).Run(bins, /*inverse=*/false);
  return ComplexTable({dtype, {1, signal.elements()}}, [&](int64_t k) { return bins[k] * scale; });
}

class Router {
 public:
  Router(const DeviceLimits& limits, bool has_rows) : limits_(limits), has_rows_(has_rows) {}

  // `is_lone`: VkFFT would take it from memory to memory, with nothing to fuse on either side.
  Value Route(const Value& x, FftJob job, bool is_lone = false) const {
    if (job.fft.is_modular()) {
      const bool fits = FitsRowKernel(job.fft, job.length(), job.dtype, limits_);
      return fits ? job.Apply(x)
                  : NttInPasses(x, job, std::max<int64_t>(MostStridedPoints(limits_), 4));
    }
    if (FitsRow(job)) return job.Apply(x);
    const auto route = [this](const Value& y, const FftJob& part) { return Route(y, part); };
    if (job.fft.real && FitsRow(job.AsComplex())) return ThroughComplex(x, job, route);
    if (!is_lone && ConvolutionFitsRow(job))
      return Bluestein(x, job, {route, TimesRow, SpectrumOnHost});
    if (job.fft.rank > 1 && (IsAwkwardReal(job, limits_) || OverflowsGrid(job, limits_) ||
                             (!is_lone && EachAxisFitsRow(job)))) {
      return LastAxisApart(x, job, route);
    }
    if (IsAwkwardReal(job, limits_)) return ThroughComplex(x, job, route);
    const double scale = HasOtherScale(job) ? std::exchange(job.fft.scale, 1) : 1;
    // VkFFT lets what no real signal has leak into the result.
    return Scaled(job.Apply(job.fft.real && job.fft.inverse ? Hermitian(x, job) : x), scale);
  }

 private:
  bool FitsRow(const FftJob& job) const {
    return has_rows_ && FitsRowKernel(job.fft, job.length(), job.dtype, limits_);
  }

  bool ConvolutionFitsRow(const FftJob& job) const {
    return has_rows_ && job.fft.rank == 1 && job.length() > kLargestPrimeRadix &&
           FitsRowKernel({}, BluesteinLength(job), job.dtype, limits_);
  }

  // Then the row kernel takes no more passes than VkFFT, and each of them fuses.
  bool EachAxisFitsRow(FftJob job) const {
    const auto strided = std::span(job.signal).last(job.fft.rank).first(job.fft.rank - 1);
    job.fft.rank = 1;
    return FitsRow(job) && std::ranges::all_of(strided, [&](int64_t length) {
             return length <= MostStridedPoints(limits_) &&
                    FitsRowKernel({}, length, job.dtype, limits_);
           });
  }

  const DeviceLimits& limits_;
  bool has_rows_;
};

}  // namespace

Program RouteFfts(const Program& program, const DeviceLimits& limits, EngineChooser engine_of) {
  std::vector<bool> is_read(program.size());
  for (const Program::Node& node : program.nodes) {
    for (const ValueId input : node.inputs) is_read[input] = true;
  }
  return RemoveDeadNodes(Rewrite(program, [&](ValueId id, const Values& inputs, ProgramBuilder&) {
    if (program[id].as<prim::Fft>() == nullptr) return std::optional<Value>();
    const Engine engine = engine_of(program, id);
    const bool is_lone = engine == Engine::kEither && SuitsVkFft(program, id, limits) &&
                         program[program[id].inputs[0]].is_data() && !is_read[id];
    const Router router(limits, engine != Engine::kVkFft);
    return std::optional(router.Route(inputs[0], FftJob::Of(program, id), is_lone));
  }));
}

bool SuitsVkFft(const Program& program, ValueId id, const DeviceLimits& limits) {
  const FftJob job = FftJob::Of(program, id);
  return !job.fft.real && !job.fft.is_modular() && !OverflowsGrid(job, limits) &&
         !HasOtherScale(job);
}

absl::StatusOr<DraftStep> VkFftStep(const KernelJob& job) {
  const ValueId id = job.kernel.roots[0];
  WK_RETURN_IF_ERROR(CheckArithmetic(job.program[id].type.dtype, job.limits));
  const Plan::LibraryFft work = LibraryWork(FftJob::Of(job.program, id), job.limits);
  const FftSizes sizes = SizesOf(work);
  // A last slice that is shorter has a plan of its own.
  const int64_t rest = work.batch % work.slice;
  return DraftStep{{.kind = "vkfft",
                    .detail = DescribeFft(job.program, id),
                    .work = work,
                    .library_bytes = (work.slice + rest) * sizes.scratch,
                    .table_bytes = (rest > 0 ? 2 : 1) * sizes.tables},
                   {{job.program[id].inputs[0], work.real && work.inverse}, {id, true}}};
}

}  // namespace wavekiln::vulkan

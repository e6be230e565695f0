#include "wavekiln/runtime/cpu/target.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/cpu/kernel.h"
#include "wavekiln/runtime/cpu/routing.h"
#include "wavekiln/runtime/cpu/row_fft.h"
#include "wavekiln/runtime/cpu/scratch.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln::cpu {
namespace {

// More work for each row than this is better shared among threads by a kernel of its own.
constexpr int64_t kMostRowWork = 1 << 22;
constexpr int64_t kMostTotals = 16;

int64_t TotalsOf(const Program& program, std::span<const Kernel::Fold> folds) {
  int64_t totals = 0;
  for (const Kernel::Fold& fold : folds)
    totals += std::ssize(program[fold.reduce].folding()->identity.results);
  return totals;
}

int64_t PointsOf(const Program& program, ValueId fft) {
  return cpu::PointsOf(*program[fft].as<prim::Fft>(), FftLengths(program, fft)[0]);
}

bool HasStrands(const Program& program, ValueId fft, const DeviceLimits& limits) {
  return StrandsFor(PointsOf(program, fft), PartOf(program[fft].type.dtype), limits) > 0;
}

// A row that is too long for the lanes, or has a period, needs its whole chain to be lone rows.
bool CanShareTile(const Program& program, const Kernel::Rows& rows, const DeviceLimits& limits) {
  bool are_short = true;
  bool have_strands = true;
  for (const Kernel::Link& link : rows.chain) {
    are_short = are_short && PointsOf(program, link.fft) <= kMostColumnPoints;
    have_strands = have_strands && HasStrands(program, link.fft, limits);
  }
  return (are_short && rows.period == 0) || have_strands;
}

absl::StatusOr<std::vector<DraftStep>> StepOf(const char* kind,
                                              const std::shared_ptr<const TiledKernel>& kernel) {
  if (const int64_t last = kernel->frame().largest_int32; last > INT32_MAX)
    return PastLimit("it searches ", last + 1, " elements; the limit is 2^31");
  return std::vector{DraftStep{{.kind = kind, .detail = kernel->Describe(), .on_cpu = kernel},
                               kernel->frame().buffers}};
}

class CpuTarget final : public Target {
 public:
  using Target::Target;

  Program Route(const Program& program, bool) const override {
    return cpu::RouteFfts(program, limits());
  }
  bool FitsRowKernel(const Program&, ValueId, bool) const override { return true; }

  // For shorter rows, taking them alone costs more than the pass that it saves.
  bool TakesPeriods(const Program& program, ValueId fft) const override {
    constexpr int64_t kLeastPoints = 512;
    return PointsOf(program, fft) >= kLeastPoints && HasStrands(program, fft, limits());
  }

  bool RowsFit(const Program& program, const Kernel& kernel) const override {
    const Kernel::Rows& rows = *kernel.rows();
    if (!CanShareTile(program, rows, limits())) return false;
    const int64_t items = Elements(kernel.shape) / RowCount(kernel.shape, rows);
    if (rows.folds.empty()) return items <= kMostRowWork;
    if (!rows.accumulates)
      return Elements({items, Elements(FoldedShape(program, rows.folds[0].reduce))}) <=
             kMostRowWork;
    return items * TotalsOf(program, rows.folds) * 4 * limits().subgroup_size <=
           limits().shared_bytes;
  }

  bool FoldsFit(const Program& program, std::span<const Kernel::Fold> folds) const override {
    return TotalsOf(program, folds) <= kMostTotals;
  }

  // The loop for sums of products takes only what is in memory.
  double most_repeats() const override { return 4; }
  // A branch is taken once for a whole tile.
  double widest_read() const override { return 1.5; }

  // A later pass reads a few columns at a time.
  int64_t PitchOf(const TensorType& type) const override {
    const int size = SizeOf(type.dtype);
    const int64_t bytes = type.shape.back() * size;
    return (CeilDiv(bytes, kCacheLine) < 16 ? bytes : InOddLines(bytes)) / size;
  }

  int index_bits() const override { return 56; }

  absl::StatusOr<std::vector<DraftStep>> StepsOf(const KernelJob& job) const override {
    if (job.kernel.is<Kernel::Loop>()) return StepOf("loop", MakeLoop(job, *this));
    if (job.kernel.is<Kernel::Rows>()) return StepOf("row fft", MakeRows(job));
    if (job.kernel.is<Kernel::Scan>()) return StepOf("scan", MakeScan(job));
    if (job.kernel.is<Kernel::Reduce>()) return StepOf("reduce", MakeReduction(job));
    if (job.kernel.is<Kernel::Map>()) return StepOf("map", MakeMap(job));
    if (job.code.cascade) return StepOf("cascade", MakeCascade(job));
    if (job.lines().as<prim::Sort>() != nullptr) return StepOf("sort", MakeSort(job));
    return StepOf("scatter", MakeScatter(job));
  }
};

}  // namespace

std::unique_ptr<Target> MakeTarget(const DeviceLimits& limits) {
  return std::make_unique<CpuTarget>(limits);
}

}  // namespace wavekiln::cpu

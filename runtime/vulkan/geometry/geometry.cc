#include "wavekiln/runtime/vulkan/geometry/geometry.h"

#include <algorithm>
#include <bit>

#include "wavekiln/runtime/vulkan/geometry/access.h"

namespace wavekiln::vulkan {
namespace {

constexpr int kPreferredThreads = 256;
// A dispatch with this many threads keeps a large GPU busy.
constexpr int64_t kBusyThreads = 1 << 16;
// Turns of the loops that merge lanes, at most.
constexpr int kMergeIterations = 32;
// A thread of a map with little code moves about this much, to keep enough loads in flight.
constexpr int kBytesPerThread = 16;
constexpr int kMostRepeatedCost = 64;
constexpr int kBlockWidth = 16;
// Registers for the totals of the results that a thread computes together.
constexpr int kMostTotalsBytes = 128;

}  // namespace

int64_t MostTermsPerLane(const DeviceLimits& limits) {
  return std::clamp<int64_t>(limits.max_loop_iterations / 4, 2, 1024);
}

// A loop's last test counts as a turn.
int64_t FoldIterations(int64_t terms, int lanes) {
  const int64_t serial = CeilDiv(terms, lanes);
  return serial + 2 * CeilDiv(serial, kTermsPerBlock) + 1 + (lanes > 1 ? kMergeIterations : 0);
}

int FloorPowerOfTwo(int64_t n) {
  return static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(n, 1, 1 << 30)));
}

int MapThreads(const DeviceLimits& limits) {
  return FloorPowerOfTwo(std::min(kPreferredThreads, limits.max_threads));
}

FoldWork FoldWorkOf(const Program& program, std::span<const Kernel::Fold> folds) {
  if (folds.empty()) return {};
  int fields = 0;
  int widest = 4;
  for (const Kernel::Fold& fold : folds) {
    const Expr& identity = program[fold.reduce].folding()->identity;
    for (const int result : identity.results) {
      const DType dtype = identity.code[result].dtype;
      widest = std::max({widest, SizeOf(dtype), IsComplex(dtype) ? 8 : 4});
      ++fields;
    }
  }
  return {Elements(FoldedShape(program, folds[0].reduce)), fields * widest};
}

MapGeometry PlanMap(const Program& program, const Kernel& kernel, const DeviceLimits& limits) {
  const int64_t elements = Elements(kernel.shape);
  const int threads = MapThreads(limits);
  int cost = 0;
  for (const ValueId member : kernel.members) {
    if (const auto* map = program[member].as<prim::Map>()) cost += map->expr.Cost();
  }
  const bool is_light = cost <= kMostRepeatedCost && elements >= kBusyThreads * 4;
  const int repeats =
      is_light ? std::min(kBytesPerThread / SizeOf(program[kernel.roots[0]].type.dtype), 4) : 1;
  const std::optional<int> axis = TransposedAxis(program, kernel);
  if (!axis) return {elements, threads, repeats, CeilDiv(elements, int64_t{threads} * repeats)};

  const int64_t items = elements / kernel.shape[*axis];
  const int width = std::min(kBlockWidth, threads);
  return {items,
          threads,
          repeats,
          CeilDiv(items, width) * CeilDiv(kernel.shape[*axis], int64_t{threads} / width * repeats),
          axis,
          width};
}

Shape PlanParts(const Program& program, const Kernel& kernel, const FoldWork& work,
                const DeviceLimits& limits) {
  Shape parts(kernel.shape.size(), 1);
  if (work.terms < kLeastTermsPerLane) return parts;
  // Enough threads must be left, with the lanes that long folds can be given.
  const int64_t spare = Elements(kernel.shape) * CeilDiv(work.terms, 256) / (kBusyThreads / 4);
  const int64_t most = std::min<int64_t>(
      spare,
      std::min(kMostTotalsBytes, limits.shared_bytes / MapThreads(limits)) / work.totals_bytes);
  for (const int axis : ReusedAxes(program, kernel)) {
    int64_t count = std::clamp<int64_t>(std::min<int64_t>(most, 16) / Elements(parts), 1, 4);
    while (kernel.shape[axis] % count != 0) --count;
    parts[axis] = count;
  }
  return parts;
}

FoldGeometry PlanFold(int64_t items, const FoldWork& work, const DeviceLimits& limits) {
  const int threads =
      std::min(MapThreads(limits), FloorPowerOfTwo(limits.shared_bytes / work.totals_bytes));
  const int64_t most_serial = MostTermsPerLane(limits);

  // Neighbouring threads must read neighbouring elements, be they lanes or items.
  const int64_t neighbours = work.contiguous ? 1 : std::min<int64_t>(items, limits.subgroup_size);
  const int most_lanes =
      FloorPowerOfTwo(std::min(threads / neighbours, work.terms / kLeastTermsPerLane));
  int lanes = work.contiguous ? std::min(most_lanes, FloorPowerOfTwo(limits.subgroup_size)) : 1;
  while (lanes < most_lanes && (items * lanes < kBusyThreads || work.terms > lanes * most_serial)) {
    lanes *= 2;
  }

  // A second dispatch is worth it only if the lanes would be very long, or long and few.
  int64_t serial = CeilDiv(work.terms, lanes);
  if (serial > most_serial || (serial > 128 && items * lanes < kBusyThreads)) {
    const int64_t to_be_busy = CeilDiv(serial, CeilDiv(kBusyThreads, items * lanes));
    serial = std::min(std::max<int64_t>(to_be_busy, 64), most_serial);
  }
  const int64_t chunk = std::min(serial * lanes, work.terms);
  return {.items = items,
          .terms = work.terms,
          .threads = threads,
          .lanes = lanes,
          .lanes_first = work.contiguous,
          .chunk = chunk,
          .shared_bytes = lanes > 1 ? threads * work.totals_bytes : 0,
          .loop_iterations = FoldIterations(chunk, lanes)};
}

ScanGeometry PlanScan(int64_t items, const FoldWork& work, const DeviceLimits& limits) {
  const int threads =
      std::min(MapThreads(limits), FloorPowerOfTwo(limits.shared_bytes / work.totals_bytes));
  // Along a strided axis, neighbouring threads take neighbouring items instead of sharing one.
  const bool shares = work.contiguous || items < limits.subgroup_size;
  const int64_t run = std::min({shares ? 2 * kLeastTermsPerLane : 128, work.terms,
                                std::max<int64_t>(MostTermsPerLane(limits) / 2, 2)});
  const int lanes =
      shares ? std::min(threads, FloorPowerOfTwo(2 * CeilDiv(work.terms, run) - 1)) : 1;
  return {.items = items,
          .terms = work.terms,
          .threads = threads,
          .lanes = lanes,
          .run = run,
          .shared_bytes = lanes > 1 ? threads * work.totals_bytes : 0,
          .loop_iterations = 4 * run + (lanes > 1 ? kMergeIterations : 0)};
}

}  // namespace wavekiln::vulkan

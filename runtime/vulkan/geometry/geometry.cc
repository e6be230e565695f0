#include "wavekiln/runtime/vulkan/geometry/geometry.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "wavekiln/runtime/vulkan/geometry/access.h"

namespace wavekiln::vulkan {
namespace {

constexpr int kPreferredThreads = 256;
// Turns of the loops that merge lanes, at most.
constexpr int kMergeIterations = 32;
// A thread of a map with little code moves several elements, to keep enough loads in flight.
constexpr int kMostRepeatedCost = 64;
// These keep shaders quick to compile: the code of a run, and the work that is worth runs.
constexpr int kMostRunLines = 640;
constexpr int64_t kLeastWideElements = 4096;
constexpr int kBlockWidth = 16;
// Registers for the totals of the results that a thread computes together.
constexpr int kMostTotalsBytes = 128;

int64_t LongestRun(const Code& code, int64_t elements) {
  int64_t size = 1;
  for (const Code::Line& line : code.lines)
    size += line.as<ir::Apply>() != nullptr ? InfoOf(line.as<ir::Apply>()->opcode).cost : 1;
  return elements >= kLeastWideElements ? kMostRunLines / size : 1;
}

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

double CrowdingOf(double bytes, const DeviceLimits& limits) {
  return std::max(1.0, bytes / limits.thread_shared_bytes);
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

MapGeometry PlanMap(const KernelJob& job) {
  const auto& [program, kernel, limits] = std::tie(job.program, job.kernel, job.limits);
  const int64_t elements = Elements(kernel.shape);
  const int threads = MapThreads(limits);
  int cost = 0;
  for (const ValueId member : kernel.members) {
    if (const auto* map = program[member].as<prim::Map>()) cost += map->expr.Cost();
  }
  const bool is_light = cost <= kMostRepeatedCost && elements >= kBusyThreads * 4;
  const int repeats =
      is_light ? std::min(kWideBytes / SizeOf(program[kernel.roots[0]].type.dtype), 4) : 1;
  const std::optional<int> axis = TransposedAxis(program, kernel);
  if (!axis) {
    const int run =
        RunOfItems(job.code.store, kernel.shape, 1, LongestRun(job.code.store, elements));
    if (run == 1)
      return {elements, threads, repeats, CeilDiv(elements, int64_t{threads} * repeats)};
    // What is left over goes to one thread for each element.
    return {.items = elements,
            .threads = threads,
            .repeats = 1,
            .groups = CeilDiv(elements / run + elements % run, threads),
            .run = run};
  }

  const int64_t items = elements / kernel.shape[*axis];
  const int width = std::min(kBlockWidth, threads);
  return {items,
          threads,
          repeats,
          CeilDiv(items, width) * CeilDiv(kernel.shape[*axis], int64_t{threads} / width * repeats),
          axis,
          width};
}

int RunOfReduction(const KernelJob& job, const FoldWork& work) {
  const FoldCode& fold = *job.code.fold;
  const Shape& shape = job.kernel.shape;
  const int64_t most = LongestRun(fold.term, Elements(shape) * work.terms);
  if (fold.count) return 1;
  if (work.contiguous) return RunOfTerms(fold.term, shape, work.terms, most);
  const int room = std::min(kMostTotalsBytes, job.limits.shared_bytes / MapThreads(job.limits));
  const int run = RunOfItems(fold.term, shape, work.terms,
                             std::min<int64_t>({most, room / work.totals_bytes,
                                                LongestRun(job.code.store, kLeastWideElements)}));
  return Elements(shape) % run == 0 ? run : 1;
}

FoldGeometry PlanFold(int64_t items, const FoldWork& work, const DeviceLimits& limits) {
  const int threads =
      std::min(MapThreads(limits), FloorPowerOfTwo(limits.shared_bytes / work.totals_bytes));
  const int64_t most_serial = MostTermsPerLane(limits);

  // Neighbouring threads must read neighbouring elements, be they lanes or items.
  const int64_t neighbours = work.contiguous ? 1 : std::min<int64_t>(items, limits.subgroup_size);
  const int most_lanes = FloorPowerOfTwo(std::min(
      threads / neighbours, work.terms / std::max<int64_t>(kLeastTermsPerLane / work.run, 2)));
  int lanes = work.contiguous ? std::min(most_lanes, FloorPowerOfTwo(limits.subgroup_size)) : 1;
  while (lanes < most_lanes && (items * lanes < kBusyThreads || work.terms > lanes * most_serial)) {
    lanes *= 2;
  }

  // A second dispatch is worth it only if the lanes would be very long, or long and few.
  int64_t serial = CeilDiv(work.terms, lanes);
  if (serial > most_serial || (serial * work.run > 128 && items * lanes < kBusyThreads)) {
    const int64_t to_be_busy = CeilDiv(serial, CeilDiv(work.busy_threads, items * lanes));
    serial = std::min(std::max<int64_t>(to_be_busy, std::max(64 / work.run, 16)), most_serial);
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

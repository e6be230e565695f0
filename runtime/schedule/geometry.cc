#include "wavekiln/runtime/schedule/geometry.h"

#include <algorithm>
#include <bit>

namespace wavekiln {
namespace {

constexpr int kPreferredThreads = 256;
// A dispatch with this many threads keeps a large GPU busy.
constexpr int64_t kBusyThreads = 1 << 16;
// Lanes with fewer terms than this would spend their time merging.
constexpr int64_t kLeastTermsPerLane = 8;
// Turns of the loops in merge_lanes, at most.
constexpr int kMergeIterations = 32;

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

int ComplexBytes(DType dtype) { return 2 * SizeOf(PartOf(dtype)); }

// `stages` radices in rising order, with the largest as small as it can be; or none.
std::vector<int> Factor(int points, int stages, int largest) {
  if (stages == 1)
    return points >= 2 && points <= largest ? std::vector{points} : std::vector<int>();
  for (int last = 2; last <= largest; ++last) {
    std::vector<int> radices =
        points % last == 0 ? Factor(points / last, stages - 1, last) : std::vector<int>();
    if (radices.empty()) continue;
    radices.push_back(last);
    return radices;
  }
  return {};
}

// Each stage is a trip through shared memory, so use the fewest whose butterflies fit registers.
std::vector<int> Radices(int points, DType dtype) {
  const int largest = PartOf(dtype) == DType::kFloat32 ? 20 : 10;
  for (int stages = 1;; ++stages) {
    if (std::vector<int> radices = Factor(points, stages, largest); !radices.empty())
      return radices;
  }
}

// Chooses the rows of a workgroup, given the bytes of shared memory that they may take.
bool FitRows(RowGeometry& row, int slots, int element_bytes, int room, const DeviceLimits& limits) {
  const int padded_pitch = (slots + slots / 16) | 1;
  row.padded = row.radices[0] % 4 == 0 && padded_pitch * element_bytes <= room;
  row.pitch = row.padded ? padded_pitch : (slots | 1) * element_bytes <= room ? slots | 1 : slots;
  const int fitting = room / (row.pitch * element_bytes);
  if (fitting < 1) return false;
  // The last stage has the fewest butterflies. A thread for each leaves none idle in any stage.
  const int butterflies = row.points / row.radices.back();
  const int most = MapThreads(limits);
  row.rows =
      FloorPowerOfTwo(std::min<int64_t>({fitting, most / butterflies, 2 * row.row_count - 1}));
  row.threads = static_cast<int>(std::min<int64_t>(
      CeilDiv(int64_t{row.rows} * butterflies, limits.subgroup_size) * limits.subgroup_size, most));
  row.shared_bytes = row.rows * row.pitch * element_bytes;
  return true;
}

// Turns of one thread's loops in the stages and the untangling, unrolled or not.
int64_t TransformIterations(const RowGeometry& row) {
  return 4 * (std::ssize(row.radices) + 1) *
         (CeilDiv(int64_t{row.rows} * row.points, row.threads) + row.radices.back());
}

}  // namespace

int MapThreads(const DeviceLimits& limits) {
  return FloorPowerOfTwo(std::min(kPreferredThreads, limits.max_threads));
}

FoldWork FoldWorkOf(const Program& program, const std::vector<Kernel::Fold>& folds) {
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
  const Program::Node& first = program[folds[0].reduce];
  const Shape& input = program[first.inputs[0]].type.shape;
  const std::vector<int> axes = FoldedAxes(program, folds[0].reduce);
  const bool contiguous =
      !axes.empty() && Elements({input.begin() + axes.back() + 1, input.end()}) == 1;
  return {Elements(FoldedShape(program, folds[0].reduce)), fields * widest, contiguous};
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

bool FitsRowKernel(const prim::Fft& fft, int64_t length, DType dtype, const DeviceLimits& limits) {
  if (fft.rank != 1 || (fft.real && length % 2 != 0)) return false;
  int64_t points = fft.real ? length / 2 : length;
  if (points < 2 || points * ComplexBytes(dtype) > limits.shared_bytes) return false;
  for (const int prime : {2, 3, 5, 7}) {
    while (points % prime == 0) points /= prime;
  }
  return points == 1;
}

std::optional<RowGeometry> PlanRow(const Program& program, const Kernel& kernel,
                                   const DeviceLimits& limits) {
  const prim::Fft& fft = *program[kernel.row->fft].as<prim::Fft>();
  const DType dtype = program[kernel.row->fft].type.dtype;
  const FoldWork fold = FoldWorkOf(program, kernel.folds);
  RowGeometry row{};
  row.points = static_cast<int>(FftLengths(program, kernel.row->fft)[0] / (fft.real ? 2 : 1));
  row.radices = Radices(row.points, dtype);
  row.row_count = 1;
  for (const int axis : kernel.row->axes) row.row_count *= kernel.shape[axis];
  row.items = Elements(kernel.shape) / row.row_count;
  row.lanes = 1;

  // A real row has one bin more than it has points.
  const int slots = row.points + (fft.real && !fft.inverse && !kernel.row->direct ? 1 : 0);
  if (!FitRows(row, slots, ComplexBytes(dtype), limits.shared_bytes, limits)) return std::nullopt;

  // Threads share an item's fold if there are too few items to go round.
  const int merge_bytes = row.threads * fold.totals_bytes;
  if (RowGeometry shared = row;
      2 * row.items <= row.threads / row.rows && fold.terms >= 2 * kLeastTermsPerLane &&
      FitRows(shared, slots, ComplexBytes(dtype), limits.shared_bytes - merge_bytes, limits)) {
    row = shared;
    row.lanes = FloorPowerOfTwo(
        std::min<int64_t>({row.threads / (row.rows * row.items), fold.terms / kLeastTermsPerLane,
                           row.threads & -row.threads}));
    row.shared_bytes += merge_bytes;
  }
  if (fold.terms > row.lanes * MostTermsPerLane(limits)) return std::nullopt;

  // Too much work for each row is better spread over workgroups of its own.
  constexpr int64_t kMostRounds = 256;
  const int64_t rounds = CeilDiv(row.rows * row.items, row.threads / row.lanes);
  if (!kernel.row->direct && rounds > kMostRounds) return std::nullopt;
  row.loop_iterations =
      TransformIterations(row) + rounds * (FoldIterations(fold.terms, row.lanes) + 1);
  if (row.loop_iterations > limits.max_loop_iterations) return std::nullopt;
  return row;
}

}  // namespace wavekiln

#include "wavekiln/runtime/vulkan/geometry/row_geometry.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "wavekiln/runtime/fuse/fft_rewrites.h"
#include "wavekiln/runtime/fuse/spectrum.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"

namespace wavekiln::vulkan {
namespace {

using Radices = std::vector<int>;

// The model's costs are for one point, in units of one level of butterflies.
constexpr double kStageCost = 3;   // A trip through shared memory, with its twiddles and barriers.
constexpr double kJobCost = 6;     // For each butterfly: finding its points.
constexpr double kMemoryCost = 8;  // A load or a store in device memory.
constexpr double kSectorBytes = 32;  // The least that memory moves,
constexpr double kLineBytes = 128;   // and the most in one request.
// With too few threads to hide it, so much of the wait for each byte of memory shows.
constexpr double kWaitCost = 1;
constexpr double kConflictCost = 4;  // Of an exchange that there is no room to pad.
// Up to here, a thread's share of the tile limits how many threads run before its registers do.
constexpr double kRegisterBytes = 256;
constexpr int kMostThreads = 512;

// Too much work for each row is better spread over workgroups of its own.
constexpr int64_t kMostRounds = 256;
constexpr int64_t kMostParts = 4;
constexpr int64_t kMostAccumulatorBytes = 256;
// Workgroups that add up rows: enough to fill a large GPU, and each with enough turns to be worth
// its partial totals.
constexpr int64_t kBusyGroups = 1024;
constexpr int64_t kLeastTurns = 8;
constexpr int64_t kMostTurns = 64;

// Each way to write `points` as that many radices, in rising order.
std::vector<Radices> Factorings(int points, int stages, int largest) {
  if (stages == 1)
    return points >= 2 && points <= largest ? std::vector<Radices>{{points}}
                                            : std::vector<Radices>();
  std::vector<Radices> all;
  for (int last = 2; last <= largest; ++last) {
    if (points % last != 0) continue;
    for (Radices& radices : Factorings(points / last, stages - 1, last)) {
      radices.push_back(last);
      all.push_back(std::move(radices));
    }
  }
  return all;
}

// Those with the fewest stages, or up to two more. The first stage has no twiddles, so it takes the
// largest radix; or an odd one, which needs no padding.
std::vector<Radices> Candidates(int points, DType point) {
  const int largest = std::max(PartOf(point) == DType::kFloat32 ? 32
                               : point == DType::kUint64        ? 8
                                                                : 16,
                               static_cast<int>(PrimeFactors(points).back()));
  int fewest = 1;
  while (Factorings(points, fewest, largest).empty()) ++fewest;
  std::vector<Radices> all;
  for (const int stages : {fewest, fewest + 1, fewest + 2}) {
    for (Radices& radices : Factorings(points, stages, largest)) {
      std::ranges::reverse(radices);
      const auto odd = std::ranges::find_if(radices, [](int radix) { return radix % 2 != 0; });
      if (odd != radices.end()) std::rotate(radices.begin(), odd, odd + 1);
      all.push_back(std::move(radices));
    }
  }
  return all;
}

// For each point, in levels of radix 2. A prime takes a product for each pair of points.
double ButterflyCost(int radix) {
  double cost = 0;
  for (const int64_t prime : PrimeFactors(radix))
    cost += std::max(std::log2(prime), static_cast<double>(prime) / 3);
  return cost;
}

// Whether the terms of a fold over bins read memory, and the same for each row.
bool RowsShareLoads(const Kernel& kernel) {
  bool has_any = false;
  for (const Kernel::Read& read : kernel.reads) {
    if (read.phase.kind != Phase::kTerm) continue;
    has_any = true;
    for (const int axis : kernel.rows()->axes) {
      if (read.position.Reads(axis)) return false;
    }
  }
  return has_any;
}

// What the kernel moves to and from memory, for each row that it transforms.
double BytesOfRow(const Program& program, const Kernel& kernel) {
  std::set<ValueId> values(kernel.roots.begin(), kernel.roots.end());
  for (const Kernel::Read& read : kernel.reads) values.insert(read.value);
  double bytes = 0;
  for (const ValueId id : values) bytes += static_cast<double>(program[id].type.bytes());
  return bytes / static_cast<double>(RowCount(kernel.shape, *kernel.rows()) *
                                     RowsAddedUp(program, kernel, *kernel.rows()));
}

bool WantsPadding(const RowGeometry::Link& link) {
  return link.radices.size() > 1 && link.radices[0] % 4 == 0;
}

class RowPlanner {
 public:
  RowPlanner(const Program& program, const Kernel& kernel, const DeviceLimits& limits)
      : limits_(limits),
        rows_(*kernel.rows()),
        point_bytes_(SizeOf(PointType(program, rows_.chain[0].fft))),
        fold_(FoldWorkOf(program, kernel.folds())),
        mean_(FoldWorkOf(program, rows_.means)),
        shares_loads_(RowsShareLoads(kernel)),
        row_bytes_(BytesOfRow(program, kernel)),
        base_{AccessOfRows(program, kernel),
              {},
              RowCount(kernel.shape, rows_),
              Elements(kernel.shape) / RowCount(kernel.shape, rows_)} {
    for (const Kernel::Link& link : rows_.chain) {
      const prim::Fft& fft = *program[link.fft].as<prim::Fft>();
      const int points = static_cast<int>(FftLengths(program, link.fft)[0] / (fft.real ? 2 : 1));
      // A real row has one bin more than it has points.
      const bool is_direct = base_.chain.empty() && rows_.bin_axis;
      slots_ = std::max(slots_, points + (fft.real && !fft.inverse && !is_direct ? 1 : 0));
      base_.chain.push_back({points});
      candidates_.push_back(Candidates(points, PointType(program, link.fft)));
    }
  }

  std::vector<RowGeometry> CheapestFirst() const {
    std::multimap<double, RowGeometry> fitting;
    for (int rows = 1; rows < 2 * side_by_side() && rows <= limits_.max_threads; rows *= 2) {
      if (int64_t{rows} * slots_ * point_bytes_ > limits_.shared_bytes) break;
      for (const int threads : ThreadCounts(rows)) {
        RowGeometry row = base_;
        row.rows = rows;
        row.threads = threads;
        const double cost = ChooseRadices(row);
        if (!FitMemory(row) || !FitLoops(row)) continue;
        fitting.emplace(cost + FoldCost(row) + TileCost(row), std::move(row));
      }
    }
    return ByCost(std::move(fitting));
  }

 private:
  // The rows that could share a workgroup.
  int64_t side_by_side() const { return rows_.accumulates ? fold_.terms : base_.row_count; }

  // A thread for each butterfly of some largest radix leaves none idle in the other stages.
  std::set<int> ThreadCounts(int rows) const {
    std::set<int> counts;
    for (size_t link = 0; link < candidates_.size(); ++link) {
      for (const Radices& radices : candidates_[link]) {
        const int64_t butterflies =
            int64_t{rows} * base_.chain[link].points / std::ranges::max(radices);
        const int64_t whole = CeilDiv(butterflies, limits_.subgroup_size) * limits_.subgroup_size;
        counts.insert(
            static_cast<int>(std::min<int64_t>({whole, kMostThreads, limits_.max_threads})));
      }
    }
    std::erase_if(counts, [&](int threads) { return threads < rows; });
    return counts;
  }

  double StageCosts(const RowGeometry& row, int points, const Radices& radices,
                    bool is_chained) const {
    double cost = 0;
    for (size_t stage = 0; stage < radices.size(); ++stage) {
      const int radix = radices[stage];
      const int64_t rounds = CeilDiv(int64_t{row.rows} * points / radix, row.threads);
      const bool holds_all = stage > 0 || is_chained;
      const double held = static_cast<double>(radix * (holds_all ? rounds : 1) * point_bytes_);
      const auto slots = static_cast<double>(rounds * row.threads * radix);
      cost += slots / row.rows * (kStageCost + kJobCost / radix + ButterflyCost(radix)) *
              std::max(1.0, held / kRegisterBytes);
    }
    return cost;
  }

  // Gives the cost of a row.
  double ChooseRadices(RowGeometry& row) const {
    const double width = row.rows * point_bytes_;
    const double across = kMemoryCost * (std::max(1.0, kSectorBytes / width) +
                                         std::max(0.0, 1 - width / kLineBytes) / 2);
    double cost = slots_ * (row.access.stores_across ? across : kMemoryCost);
    for (size_t link = 0; link < row.chain.size(); ++link) {
      const auto cost_of = [&](const Radices& radices) {
        return StageCosts(row, row.chain[link].points, radices, link + 1 < row.chain.size());
      };
      row.chain[link].radices = std::ranges::min(candidates_[link], {}, cost_of);
      cost += cost_of(row.chain[link].radices) +
              slots_ * (row.access.loads_across[link] ? across : kMemoryCost);
    }
    // Workgroups far from the usual size fill a device less well, and the last may have empty
    // slots.
    const double odd_size =
        1 + std::abs(std::log2(static_cast<double>(row.threads) / MapThreads(limits_))) / 32;
    return cost * odd_size * static_cast<double>(CeilDiv(side_by_side(), row.rows) * row.rows) /
           static_cast<double>(side_by_side());
  }

  // What the rows of a thread share is loaded once for all of them.
  double FoldCost(const RowGeometry& row) const {
    if (!shares_loads_ || rows_.accumulates) return 0;
    const int64_t jobs = row.rows / row.parts * row.items * row.lanes;
    const auto taken = static_cast<double>(CeilDiv(jobs, row.threads) * row.threads);
    return slots_ * kMemoryCost * (1 + 2.0 / row.parts) * taken / static_cast<double>(jobs);
  }

  double TileCost(const RowGeometry& row) const {
    const double crowding =
        CrowdingOf(row.shared_bytes / static_cast<double>(row.threads), limits_);
    double cost = kWaitCost * row_bytes_ * (crowding - 1);
    for (const RowGeometry::Link& link : row.chain)
      cost += WantsPadding(link) && link.padded_after == 0 ? kConflictCost * link.points : 0;
    return cost;
  }

  bool FitMemory(RowGeometry& row) const {
    row.mean_lanes = FloorPowerOfTwo(std::min<int64_t>(row.threads / row.rows, mean_.terms));
    row.shared_bytes = row.threads * mean_.totals_bytes;
    const auto fits = [&](int64_t pitch) {
      return row.shared_bytes + row.rows * pitch * point_bytes_ <= limits_.shared_bytes;
    };

    // Threads share an item's fold over bins if there are too few items to go round.
    if (!rows_.accumulates) {
      row.lanes = FloorPowerOfTwo(
          std::min<int64_t>({row.threads / (row.rows * row.items), fold_.terms / kLeastTermsPerLane,
                             row.threads & -row.threads}));
      if (row.lanes > 1) row.shared_bytes += row.threads * fold_.totals_bytes;
      if (shares_loads_) {
        row.parts = FloorPowerOfTwo(
            std::min<int64_t>({kMostParts, row.rows, row.rows * row.items / row.threads,
                               kMostAccumulatorBytes / fold_.totals_bytes}));
      }
    }
    if (!fits(slots_)) return false;

    int pitch = slots_;
    for (RowGeometry::Link& link : row.chain) {
      const int first = link.radices[0];
      const int padded = link.points + link.points / first;
      if (!WantsPadding(link) || !fits(padded)) continue;
      link.padded_after = first;
      pitch = std::max(pitch, padded);
    }
    row.pitch = (row.rows >= 8 || row.is_across()) && fits(pitch | 1) ? pitch | 1 : pitch;
    row.shared_bytes += row.rows * row.pitch * point_bytes_;
    return true;
  }

  // Counts the turns of one thread's loops, unrolled or not.
  bool FitLoops(RowGeometry& row) const {
    int64_t turns = rows_.means.empty() ? 0 : FoldIterations(mean_.terms, row.mean_lanes);
    for (const auto& [points, radices, padded_after] : row.chain) {
      turns += 4 * (std::ssize(radices) + 1) *
               (CeilDiv(int64_t{row.rows} * points, row.threads) + std::ranges::max(radices));
    }
    if (rows_.accumulates) {
      const int64_t totals = CeilDiv(row.items, row.threads);
      turns += totals * (row.rows + 4) + 1;
      const int64_t to_be_busy = CeilDiv(fold_.terms * row.row_count, row.rows * kBusyGroups);
      const int64_t repeats =
          std::min({std::clamp(to_be_busy, kLeastTurns, kMostTurns), CeilDiv(fold_.terms, row.rows),
                    limits_.max_loop_iterations / turns});
      if (repeats == 0 || totals * fold_.totals_bytes > kMostAccumulatorBytes) return false;
      row.chunk = repeats * row.rows;
      row.chunks = CeilDiv(fold_.terms, row.chunk);
      row.groups = row.row_count * row.chunks;
      row.loop_iterations = turns * repeats;
      return true;
    }
    const int64_t rounds =
        rows_.bin_axis ? 0 : CeilDiv(row.rows * row.items, row.threads / row.lanes);
    row.groups = CeilDiv(row.row_count, row.rows);
    row.loop_iterations = turns + rounds * (FoldIterations(fold_.terms, row.lanes) + 1);
    return fold_.terms <= row.lanes * MostTermsPerLane(limits_) && rounds <= kMostRounds &&
           row.loop_iterations <= limits_.max_loop_iterations;
  }

  const DeviceLimits& limits_;
  const Kernel::Rows& rows_;
  const int point_bytes_;
  const FoldWork fold_;
  const FoldWork mean_;
  const bool shares_loads_;
  const double row_bytes_;
  RowGeometry base_;
  int slots_ = 0;                                 // Elements of shared memory that a row needs.
  std::vector<std::vector<Radices>> candidates_;  // For each link.
};

}  // namespace

bool FitsRowKernel(const prim::Fft& fft, int64_t length, DType dtype, const DeviceLimits& limits) {
  if (fft.rank != 1 || (fft.real && length % 2 != 0)) return false;
  const int64_t points = fft.real ? length / 2 : length;
  if (points < 2 || points * SizeOf(PointType(fft, dtype)) > limits.shared_bytes) return false;
  return PrimeFactors(points).back() <= kLargestPrimeRadix;
}

int64_t MostStridedPoints(const DeviceLimits& limits) {
  return limits.shared_bytes / static_cast<int64_t>(kSectorBytes);
}

std::vector<RowGeometry> PlanRows(const Program& program, const Kernel& kernel,
                                  const DeviceLimits& limits) {
  return RowPlanner(program, kernel, limits).CheapestFirst();
}

}  // namespace wavekiln::vulkan

// How a kernel's work is spread over threads, within a device's limits.
#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_GEOMETRY_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_GEOMETRY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// A lane folds this many terms apart before it adds them to its total, which keeps sums accurate.
inline constexpr int kTermsPerBlock = 16;

// Lanes with fewer terms than this would spend their time merging.
inline constexpr int64_t kLeastTermsPerLane = 8;

// A dispatch with this many threads keeps a large GPU busy, and one with four times as many its
// memory.
inline constexpr int64_t kBusyThreads = 1 << 16;

int MapThreads(const DeviceLimits& limits);
int64_t MostTermsPerLane(const DeviceLimits& limits);
// The turns of one thread's loops, when `lanes` threads fold that many terms.
int64_t FoldIterations(int64_t terms, int lanes);
int FloorPowerOfTwo(int64_t n);
// How many times too few threads run, when each has that many bytes of shared memory; or 1.
double CrowdingOf(double bytes, const DeviceLimits& limits);

template <typename Geometry>
std::vector<Geometry> ByCost(std::multimap<double, Geometry> found) {
  std::vector<Geometry> all;
  all.reserve(found.size());
  for (auto& entry : found) all.push_back(std::move(entry.second));
  return all;
}

struct MapGeometry {
  int64_t items;  // For each row.
  int threads;
  int repeats;  // Elements for each thread.
  int64_t groups;
  // If set, a workgroup takes a block of rows along this axis, `width` items wide.
  std::optional<int> row_axis = {};
  int width = 0;
  int run = 1;  // If more, a thread takes so many neighbouring elements, for wide accesses.
};
MapGeometry PlanMap(const KernelJob& job);

// The folds of a kernel, taken together.
struct FoldWork {
  int64_t terms = 0;
  int totals_bytes = 0;     // At least the size of their totals as a GLSL struct.
  bool contiguous = false;  // Whether neighbouring threads should take neighbouring terms.
  int run = 1;              // Each of `terms` stands for so many neighbouring ones.
  int64_t busy_threads = 4 * kBusyThreads;  // What a reduction tries to have.
};
FoldWork FoldWorkOf(const Program& program, std::span<const Kernel::Fold> folds);

// How many neighbouring results, or terms, of a reduction a thread takes for wide loads.
int RunOfReduction(const KernelJob& job, const FoldWork& work);

// One dispatch of a reduction. If it has several chunks, it leaves a total for each, and another
// dispatch folds those.
struct FoldGeometry {
  int64_t items;  // Results.
  int64_t terms;  // For each.
  int threads;
  int lanes;         // Threads that share one item's chunk.
  bool lanes_first;  // Whether they are neighbours, or those of neighbouring items are.
  int64_t chunk;     // Terms in a chunk.
  int shared_bytes;
  int64_t loop_iterations;

  int64_t chunks() const { return CeilDiv(terms, chunk); }
};
FoldGeometry PlanFold(int64_t items, const FoldWork& work, const DeviceLimits& limits);

// One level of a scan. If it has several chunks, the next level scans their totals.
struct ScanGeometry {
  int64_t items;  // Lines that are scanned apart.
  int64_t terms;  // In each.
  int threads;
  int lanes;    // Threads that share one item's chunk.
  int64_t run;  // Terms that each takes in a row.
  int shared_bytes;
  int64_t loop_iterations;

  int64_t chunks() const { return CeilDiv(terms, lanes * run); }
};
ScanGeometry PlanScan(int64_t items, const FoldWork& work, const DeviceLimits& limits);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_GEOMETRY_H_

// How a kernel's work is spread over threads, within a device's limits.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_GEOMETRY_H_
#define WAVEKILN_RUNTIME_SCHEDULE_GEOMETRY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

// A lane folds this many terms apart before it adds them to its total, which keeps sums accurate.
inline constexpr int kTermsPerBlock = 32;

int MapThreads(const DeviceLimits& limits);

// The folds of a kernel, taken together.
struct FoldWork {
  int64_t terms = 0;
  int totals_bytes = 0;     // At least the size of their totals as a GLSL struct.
  bool contiguous = false;  // Whether neighbouring terms are neighbours in the input.
};
FoldWork FoldWorkOf(const Program& program, const std::vector<Kernel::Fold>& folds);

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

struct RowGeometry {
  int points;  // Complex points in a row: half the length of a real one.
  std::vector<int> radices;
  int64_t row_count;
  int64_t items;  // Elements of a root for each row.
  int rows;       // In a workgroup.
  int threads;
  int pitch;    // Elements of shared memory for each row.
  bool padded;  // With one element in 16, against bank conflicts.
  int lanes;    // Threads that share one item's fold.
  int shared_bytes;
  int64_t loop_iterations;
};
// Nothing, if the kernel does not fit the device.
std::optional<RowGeometry> PlanRow(const Program& program, const Kernel& kernel,
                                   const DeviceLimits& limits);

// Whether a row kernel can compute such a transform, at least with nothing fused after it.
bool FitsRowKernel(const prim::Fft& fft, int64_t length, DType dtype, const DeviceLimits& limits);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_GEOMETRY_H_

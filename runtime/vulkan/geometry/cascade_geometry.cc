#include "wavekiln/runtime/vulkan/geometry/cascade_geometry.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavekiln/runtime/vulkan/geometry/geometry.h"

namespace wavekiln::vulkan {
namespace {

constexpr int kMostCascadeThreads = 128;
// Of one chunk, in one request to memory.
constexpr int kPieceBytes = 64;
// With shorter chunks, moving their states would cost as much as moving their samples.
constexpr int64_t kLeastChunk = 256;
// The time of the chunks falls with their number, and that of the carries rises. By their counts of
// instructions and loads, the sum is least near the square root of this many times the length.
constexpr double kChunkBalance = 24;
constexpr int64_t kLeastRun = 4;

CascadeGeometry::Carries PlanCarries(int64_t chunks, int states, int sample_bytes,
                                     const DeviceLimits& limits) {
  const int state_bytes = states * sample_bytes;
  const int threads =
      std::min(MapThreads(limits), FloorPowerOfTwo(limits.shared_bytes / state_bytes - 2 * states));
  const int lanes = std::min(threads, FloorPowerOfTwo(chunks / kLeastRun));
  const auto run = static_cast<int64_t>(std::bit_ceil<uint64_t>(CeilDiv(chunks, lanes)));
  const auto squarings = static_cast<int64_t>(std::bit_width<uint64_t>(run * lanes));
  return {threads, lanes, run, (threads + 2 * states) * state_bytes,
          2 * run + (squarings + 2) * (2 + CeilDiv(int64_t{states} * states, threads))};
}

}  // namespace

CascadeGeometry PlanCascade(const KernelJob& job) {
  const CascadeCode& code = *job.code.cascade;
  const int sample_bytes = SizeOf(job.code.inputs[0].result_type());
  const int64_t lines = Elements(job.kernel.shape) / job.kernel.shape.back();
  const int width = kPieceBytes / sample_bytes;
  const int thread_bytes = (width + 1) * sample_bytes;
  const int threads = FloorPowerOfTwo(std::min(
      {kMostCascadeThreads, job.limits.max_threads, job.limits.shared_bytes / thread_bytes}));

  // Several chunks take twice the arithmetic, so lines alone are better if they are nearly enough.
  const int64_t to_be_busy = 4 * lines >= kBusyThreads ? 1 : CeilDiv(kBusyThreads, lines);
  const int64_t balanced =
      FloorPowerOfTwo(std::llround(std::sqrt(kChunkBalance * static_cast<double>(code.length))));
  const int64_t wanted =
      std::max<int64_t>(std::min({to_be_busy, balanced, code.length / kLeastChunk}), 1);
  // Each piece takes a turn for each sample, and for each load and store.
  const int64_t turns = 3 * width + 4;
  const int64_t longest =
      std::min(job.limits.max_loop_iterations / turns,
               job.limits.max_work / (kBusyThreads / 16 * width * 16 * code.sections));
  const int64_t pieces =
      std::min(CeilDiv(code.length, wanted * width), std::max<int64_t>(longest, 1));
  const int64_t chunks = CeilDiv(code.length, pieces * width);
  return {.lines = lines,
          .chunk = pieces * width,
          .chunks = chunks,
          .threads = threads,
          .width = width,
          .shared_bytes = threads * thread_bytes,
          .loop_iterations = pieces * turns,
          .carries =
              PlanCarries(chunks, static_cast<int>(2 * code.sections), sample_bytes, job.limits)};
}

}  // namespace wavekiln::vulkan

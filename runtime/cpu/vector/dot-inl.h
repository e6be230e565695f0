// Sums of products in blocks of registers, once for each of Highway's targets.

#include <hwy/highway.h>

#include <algorithm>

#include "wavekiln/runtime/cpu/vector/loops.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
class Dot {
 public:
  static void Run(void* result, const DotJob& job) {
    int step = 0;
    // Steps that have the wide factor in common load it once.
    if (job.counts == nullptr && !job.wide.at.varies_by_step()) {
      for (; step + 4 <= job.tile.steps; step += 4) Steps<4, 2>(result, job, step);
    }
    for (; step < job.tile.steps; ++step) Steps<1, 8>(result, job, step);
  }

 private:
  // Terms are added up in blocks of this many, so that rounding errors grow slowly.
  static constexpr int kBlock = 128;

  template <int kSteps, int kVectors>
  static HWY_INLINE void Steps(void* result, const DotJob& job, int step) {
    T* const out = static_cast<T*>(result) + int64_t{step} * job.tile.lanes;
    int lane = Lanes<kSteps, kVectors>(hn::ScalableTag<T>(), out, job, step, 0);
    lane = Lanes<kSteps, 1>(hn::ScalableTag<T>(), out, job, step, lane);
    Lanes<kSteps, 1>(hn::CappedTag<T, 1>(), out, job, step, lane);
  }

  // Takes as many lanes from `lane` on as fill its vectors, and gives the next.
  template <int kSteps, int kVectors, typename D>
  static HWY_INLINE int Lanes(D d, T* out, const DotJob& job, int step, int lane) {
    constexpr int kLanes = hn::MaxLanes(D());
    const int lanes = job.tile.lanes;
    const int terms = job.counts != nullptr ? std::min(job.terms, job.counts[step]) : job.terms;
    const T* const wide = static_cast<const T*>(job.wide.memory) + job.wide.at.OfStep(step);
    const T* narrow[kSteps];
    for (int s = 0; s < kSteps; ++s)
      narrow[s] = static_cast<const T*>(job.narrow.memory) + job.narrow.at.OfStep(step + s);

    for (; lane + kVectors * kLanes <= lanes; lane += kVectors * kLanes) {
      int term = 0;
      do {
        const bool is_first = term == 0;
        hn::Vec<D> sums[kSteps * kVectors];
        for (hn::Vec<D>& sum : sums) sum = hn::Zero(d);
        for (const int end = std::min(terms, term + kBlock); term < end; ++term) {
          for (int i = 0; i < kSteps * kVectors; ++i) {
            const T* const x = wide + term * job.wide.at.term + lane + i % kVectors * kLanes;
            const T factor = narrow[i / kVectors][term * job.narrow.at.term];
            sums[i] = hn::MulAdd(hn::LoadU(d, x), hn::Set(d, factor), sums[i]);
          }
        }
        for (int i = 0; i < kSteps * kVectors; ++i) {
          T* const total = out + i / kVectors * lanes + lane + i % kVectors * kLanes;
          hn::StoreU(is_first ? sums[i] : sums[i] + hn::LoadU(d, total), d, total);
        }
      } while (term < terms);
    }
    return lane;
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

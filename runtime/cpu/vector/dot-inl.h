// Sums of products in blocks of registers, once for each of Highway's targets.

#include <hwy/highway.h>

#include <algorithm>

#include "wavekiln/runtime/cpu/vector/loops.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

template <typename T>
class Dot {
 public:
  static void Run(void* result, const DotJob& job) {
    const hn::ScalableTag<T> d;
    T* const out = static_cast<T*>(result);
    const int steps = job.tile.steps;
    // Steps that have the wide factor in common load it once.
    const bool is_shared = job.counts == nullptr && !job.wide.at.varies_by_step();
    const int blocked = is_shared ? steps / 4 * 4 : 0;
    const int done = Columns<4, 2>(d, out, job, 0, blocked, 0);
    Rest(out, job, 0, blocked, done);
    Rest(out, job, blocked, steps, 0);
  }

  static void Inner(const void* a, const void* b, int terms, int parts, double* sums) {
    (parts == 1 ? InnerOf<1> : InnerOf<2>)(static_cast<const T*>(a), static_cast<const T*>(b),
                                           terms, sums);
  }

 private:
  template <int kParts>
  static void InnerOf(const T* a, const T* b, int terms, double* sums) {
    const hn::ScalableTag<T> d;
    constexpr int64_t kLanes = hn::MaxLanes(d);
    // Real arrays have four sums of neighbouring vectors, which hide each other's waits.
    constexpr int64_t kStep = kParts == 1 ? 4 * kLanes : kLanes;
    hn::Vec<decltype(d)> totals[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    int64_t at = 0;
    for (; at + kStep <= terms; at += kStep) {
      if constexpr (kParts == 1) {
        for (int i = 0; i < 4; ++i)
          totals[i] = hn::MulAdd(hn::LoadU(d, a + at + i * kLanes),
                                 hn::LoadU(d, b + at + i * kLanes), totals[i]);
      } else {
        hn::Vec<decltype(d)> x[2];
        hn::Vec<decltype(d)> y[2];
        LoadPairs(d, a + 2 * at, x[0], x[1]);
        LoadPairs(d, b + 2 * at, y[0], y[1]);
        for (int i = 0; i < 4; ++i) totals[i] = hn::MulAdd(x[i / 2], y[i % 2], totals[i]);
      }
    }
    if (kParts == 1) totals[0] = totals[0] + totals[1] + (totals[2] + totals[3]);
    for (int i = 0; i < kParts * kParts; ++i) {
      T rest = 0;
      for (int64_t t = at; t < terms; ++t) rest += a[t * kParts + i / 2] * b[t * kParts + i % 2];
      sums[i] = hn::GetLane(hn::SumOfLanes(d, totals[i])) + rest;
    }
  }

  // Terms are added up in blocks of this many, so that rounding errors grow slowly.
  static constexpr int kBlock = 128;

  static void Rest(T* out, const DotJob& job, int first, int end, int lane) {
    const hn::ScalableTag<T> d;
    lane = Columns<1, 8>(d, out, job, first, end, lane);
    lane = Columns<1, 4>(d, out, job, first, end, lane);
    lane = Columns<1, 2>(d, out, job, first, end, lane);
    lane = Columns<1, 1>(d, out, job, first, end, lane);
    Columns<1, 1>(hn::CappedTag<T, 1>(), out, job, first, end, lane);
  }

  // For those steps, takes as many lanes from `lane` on as fill its vectors, and gives the next.
  template <int kSteps, int kVectors, typename D>
  static HWY_NOINLINE int Columns(D d, T* out, const DotJob job, int first, int end, int lane) {
    constexpr int kLanes = hn::MaxLanes(D());
    const int64_t lanes = job.tile.lanes;
    const hn::Vec<D> sign = hn::Set(d, static_cast<T>(job.sign));
    for (; first < end && lane + kVectors * kLanes <= lanes; lane += kVectors * kLanes) {
      for (int step = first; step < end; step += kSteps) {
        const T* wide = static_cast<const T*>(job.wide.memory) + lane;
        const T* narrow[kSteps];
        for (int s = 0; s < kSteps; ++s)
          narrow[s] = static_cast<const T*>(job.narrow.memory) +
                      job.narrow.at.OfStep(step + s) * job.narrow.parts;
        int left = job.counts != nullptr ? std::min(job.terms, job.counts[step]) : job.terms;
        int64_t at = 0;
        int64_t wide_at = job.wide.at.OfStep(step);
        const auto add_block = [&](bool is_first) HWY_ATTR {
          hn::Vec<D> sums[kSteps * kVectors];
          for (hn::Vec<D>& sum : sums) sum = hn::Zero(d);
          for (int count = std::min(left, kBlock); count > 0; --count) {
            const T* const row = wide + (job.places != nullptr ? job.places[wide_at] : wide_at);
            for (int i = 0; i < kSteps * kVectors; ++i) {
              sums[i] = hn::MulAdd(hn::LoadU(d, row + i % kVectors * kLanes),
                                   hn::Set(d, narrow[i / kVectors][at]), sums[i]);
            }
            wide_at += job.wide.at.term;
            at += job.narrow.at.term * job.narrow.parts;
          }
          for (int i = 0; i < kSteps * kVectors; ++i) {
            T* const total = out + (step + i / kVectors) * lanes + lane + i % kVectors * kLanes;
            hn::StoreU(is_first ? sums[i] : hn::MulAdd(sums[i], sign, hn::LoadU(d, total)), d,
                       total);
          }
        };
        add_block(!job.adds);
        while ((left -= kBlock) > 0) add_block(false);
      }
    }
    return lane;
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

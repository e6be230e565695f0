// Second-order sections with their states in registers, once for each of Highway's targets.

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <tuple>

#include "wavekiln/runtime/cpu/vector/loops.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

template <typename T>
class Cascade {
 public:
  static void Run(void* samples, const CascadeJob& job) {
    const int lanes = job.tile.lanes;
    T* state = static_cast<T*>(job.states);
    for (int i = 0; i < job.sections; ++i, state += job.has_runs ? 2 : 2 * lanes) {
      const Section section = {static_cast<const Weights*>(job.weights)[i],
                               static_cast<T*>(samples), job.tile};
      if (job.has_runs) {
        AlongRuns(section, state);
      } else {
        Filter<true>(section, state);
      }
    }
  }

 private:
  using Weights = std::array<T, 5>;
  struct Section {
    Weights weights;
    T* samples;
    Tile tile;
  };

  // What each run leaves from rest gives the state that the next one starts with.
  static void AlongRuns(const Section& section, T* state) {
    const auto [steps, lanes] = section.tile;
    T starts[2 * CascadeJob::kMostRuns] = {};
    if (lanes > 1) Filter<false>(section, starts);
    // With J = [0 1; d 0], a sample's step is c + J, and a run's is r + sJ.
    const double c = section.weights[3];
    const double d = section.weights[4];
    double r = 1;
    double s = 0;
    for (unsigned bit = std::bit_floor<unsigned>(steps); bit > 0; bit /= 2) {
      std::tie(r, s) = std::pair(r * r + d * s * s, 2 * r * s);
      if ((steps & bit) != 0) std::tie(r, s) = std::pair(r * c + d * s, r + s * c);
    }
    double w = state[0];
    double u = state[1];
    for (int lane = 0; lane < lanes; ++lane) {
      const T own_w = std::exchange(starts[lane], static_cast<T>(w));
      const T own_u = std::exchange(starts[lanes + lane], static_cast<T>(u));
      std::tie(w, u) = std::pair(r * w + s * u + own_w, d * s * w + r * u + own_u);
    }
    Filter<true>(section, starts);
    state[0] = starts[lanes - 1];
    state[1] = starts[2 * lanes - 1];
  }

  template <bool kWrites>
  static void Filter(const Section& section, T* states) {
    int lane = Columns<kWrites, 4>(hn::ScalableTag<T>(), section, states, 0);
    lane = Columns<kWrites, 1>(hn::ScalableTag<T>(), section, states, lane);
    Columns<kWrites, 1>(hn::CappedTag<T, 1>(), section, states, lane);
  }

  // Takes as many lanes from `lane` on as fill its vectors, and gives the next.
  template <bool kWrites, int kVectors, typename D>
  static HWY_NOINLINE int Columns(D tag, const Section section, T* states, int lane) {
    constexpr int kLanes = hn::MaxLanes(D());
    const auto [steps, lanes] = section.tile;
    const auto [b, p, q, c, d] = section.weights;
    for (; lane + kVectors * kLanes <= lanes; lane += kVectors * kLanes) {
      hn::Vec<D> w[kVectors];
      hn::Vec<D> u[kVectors];
      for (int i = 0; i < kVectors; ++i) {
        w[i] = hn::LoadU(tag, states + lane + i * kLanes);
        u[i] = hn::LoadU(tag, states + lanes + lane + i * kLanes);
      }
      T* row = section.samples + lane;
      for (int step = 0; step < steps; ++step, row += lanes) {
        for (int i = 0; i < kVectors; ++i) {
          const hn::Vec<D> x = hn::LoadU(tag, row + i * kLanes);
          if (kWrites) hn::StoreU(hn::MulAdd(hn::Set(tag, b), x, w[i]), tag, row + i * kLanes);
          const hn::Vec<D> fed = hn::MulAdd(hn::Set(tag, p), x, u[i]);
          u[i] = hn::MulAdd(hn::Set(tag, c), u[i],
                            hn::MulAdd(hn::Set(tag, d), w[i], hn::Set(tag, q) * x));
          w[i] = hn::MulAdd(hn::Set(tag, c), w[i], fed);
        }
      }
      for (int i = 0; i < kVectors; ++i) {
        hn::StoreU(w[i], tag, states + lane + i * kLanes);
        hn::StoreU(u[i], tag, states + lanes + lane + i * kLanes);
      }
    }
    return lane;
  }
};

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

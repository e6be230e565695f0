// One transform of the rows of a tile: each in a lane of its own, or a lone one along the lanes.

#ifndef WAVEKILN_RUNTIME_CPU_ROW_FFT_H_
#define WAVEKILN_RUNTIME_CPU_ROW_FFT_H_

#include <string>
#include <variant>
#include <vector>

#include "wavekiln/runtime/cpu/vector/loops.h"
#include "wavekiln/runtime/fuse/code.h"
#include "wavekiln/runtime/fuse/roots.h"

namespace wavekiln::cpu {

// The most points of rows that lie side by side, past which a tile would leave the second cache.
// Columns may be longer, since all other ways read them worse; so may a lone row.
inline constexpr int64_t kMostPoints = 4096;
inline constexpr int64_t kMostColumnPoints = 1 << 15;
inline constexpr int64_t kMostLonePoints = 1 << 18;

// How many strands a lone row of so many points is dealt into, or 0 if it cannot be.
int StrandsFor(int64_t points, DType part, const DeviceLimits& limits);

// Of the complex transform behind it.
inline int64_t PointsOf(const prim::Fft& fft, int64_t length) {
  return length / (fft.real ? 2 : 1);
}

// Its points have no prime factor above kLargestRadix. A real row has an even length, and is a
// complex one of half that.
class RowFft {
 public:
  // With no strands, rows lie side by side.
  RowFft(const LinkCode& link, int strands);
  RowFft(RowFft&&) = default;

  DType part() const { return part_; }
  int64_t samples() const { return fft_.real && fft_.inverse ? points_ + 1 : length_; }
  int64_t bins() const { return fft_.real && !fft_.inverse ? points_ + 1 : length_; }
  // What the bins are yet to be multiplied by.
  double scale() const { return fft_.real || strands() > 0 ? 1 : fft_.scale; }
  int strands() const { return schedule_.join.radix; }
  double cost() const;
  // "8 x 5 x 5"
  std::string Describe() const;

  // Rows lie as registers would hold them: all of a real row is in the first plane. This overwrites
  // the samples.
  void RunAcross(const Transforms& loops, Line samples, Line bins, int lanes) const;
  // `work` has room for a row. So do the last two, in planes, which may be the samples and the
  // bins themselves.
  void RunAlong(const Transforms& loops, Line samples, Line bins, void* work, Line before,
                Line after) const;

 private:
  // All powers of the transform's root: of unity, or as Residues::PowerTable has them.
  using Powers = std::variant<Roots, Tensor>;

  void MakeStages(const Powers& all, int points);
  void MakeJoin(const Powers& all, int strands);
  void MakeTangles();
  // An inverse transform turns the other way.
  int Signed(int power) const {
    return schedule_.is_inverse && power > 0 ? points_ - power : power;
  }
  // Keeps a table of the root to each power, for the schedule to point to.
  const void* Factors(const Powers& all, const std::vector<int>& powers, double scale = 1,
                      int block = 1);

  prim::Fft fft_;
  int64_t length_;
  int points_;
  DType part_;
  std::vector<Tensor> tables_;
  FftSchedule schedule_;
  Tangles tangles_ = {};
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_ROW_FFT_H_

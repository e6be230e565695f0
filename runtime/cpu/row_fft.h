// One transform of the rows of a tile, each in a lane of its own.

#ifndef WAVEKILN_RUNTIME_CPU_ROW_FFT_H_
#define WAVEKILN_RUNTIME_CPU_ROW_FFT_H_

#include <string>
#include <vector>

#include "wavekiln/runtime/cpu/vector/loops.h"
#include "wavekiln/runtime/fuse/code.h"

namespace wavekiln::cpu {

// The most points of a row, past which a tile would leave the second cache.
inline constexpr int64_t kMostPoints = 4096;

// Rows, as a register would hold them: all of a real row is in the first plane.
struct Planes {
  std::byte* re;
  std::byte* im;
};

// Its points have no prime factor above kLargestRadix. A real row has an even length, and is a
// complex one of half that.
class RowFft {
 public:
  explicit RowFft(const LinkCode& link);
  RowFft(RowFft&&) = default;

  DType part() const { return part_; }
  int64_t samples() const { return fft_.real && fft_.inverse ? points_ + 1 : length_; }
  int64_t bins() const { return fft_.real && !fft_.inverse ? points_ + 1 : length_; }
  // What the bins are yet to be multiplied by.
  double scale() const { return fft_.real ? 1 : fft_.scale; }
  double cost() const;
  // "8 x 5 x 5"
  std::string Describe() const;

  // It overwrites the samples.
  void Run(const Products& loops, Planes samples, Planes bins, int lanes) const;

 private:
  prim::Fft fft_;
  int64_t length_;
  int points_;
  DType part_;
  Tensor factors_;  // All that the schedule points to.
  Tensor tangles_;
  FftSchedule schedule_;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_ROW_FFT_H_

// Rewrites of what needs a whole axis, as batches of shorter ones that passes can split.

#ifndef WAVEKILN_RUNTIME_STREAM_LONG_AXES_H_
#define WAVEKILN_RUNTIME_STREAM_LONG_AXES_H_

#include "wavekiln/graph/value.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"

namespace wavekiln {

// What the rewrites share.
class Shortener {
 public:
  explicit Shortener(int64_t block_bytes) : block_bytes_(block_bytes) {}

  // The length of rows of which a block holds so many.
  int64_t LengthFor(int64_t rows, DType dtype) const {
    constexpr int64_t kShortest = 16;
    return std::max(block_bytes_ / rows / SizeOf(dtype), kShortest);
  }
  // Has later passes read it from the host.
  Value Spilled(const Value& x) {
    spilled_.push_back(x.id());
    return x;
  }
  const std::vector<ValueId>& spilled() const { return spilled_; }

 private:
  int64_t block_bytes_;
  std::vector<ValueId> spilled_;
};

// Both add the primitive as it is, if it fits a block.
Value InShortTransforms(const Value& x, const FftJob& job, Shortener& shortener);
Value InShortSorts(const Value& x, const prim::Sort& sort, int64_t count, Shortener& shortener);

// The program may have dead nodes.
Program WithShortAxes(const Program& program, Shortener& shortener);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_LONG_AXES_H_

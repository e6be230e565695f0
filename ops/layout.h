// Ops that move elements and compute nothing. They fuse into their neighbours, so they are seldom
// a copy. Negative axes count from the end.
#ifndef WAVEKILN_OPS_LAYOUT_H_
#define WAVEKILN_OPS_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// One size may be -1.
Operand Reshape(const Arg& x, const Shape& shape);
Operand Squeeze(const Arg& x, int64_t axis);
Operand ExpandDims(const Arg& x, int64_t axis);
Operand BroadcastTo(const Arg& x, const Shape& shape);

// Reverses the axes if `perm` is empty.
Operand Transpose(const Arg& x, const std::vector<int64_t>& perm = {});
Operand SwapAxes(const Arg& x, int64_t axis1, int64_t axis2);

// As x[start:stop:step] in Python.
struct SliceOptions {
  int64_t axis = -1;
  std::optional<int64_t> start = {};
  std::optional<int64_t> stop = {};
  int64_t step = 1;
};
Operand Slice(const Arg& x, const SliceOptions& options);

struct PadOptions {
  int64_t axis = -1;
  int64_t before = 0;
  int64_t after = 0;
  std::string mode = "constant";  // Or "reflect", "edge", "wrap", or another of docs/ops.md.
  double value = 0;               // The constant, or where "linear_ramp" ends.
};
Operand Pad(const Arg& x, const PadOptions& options);

// Cut off after so many seconds, or padded with zeros to them.
Operand PadOrTrim(const Arg& x, double seconds = 30, double fs = 16000, int64_t axis = -1);

// The axis becomes (frames, length). Samples after the last whole frame are dropped.
struct FrameOptions {
  int64_t length = 0;
  int64_t hop = 0;
  int64_t axis = -1;
};
Operand Frame(const Arg& x, const FrameOptions& options);

// With no axis, rolls the elements in their flat order.
Operand Roll(const Arg& x, int64_t shift, std::optional<int64_t> axis = std::nullopt);
// With no axes, all are reversed.
Operand Flip(const Arg& x, const std::vector<int64_t>& axes = {});
Operand Concat(const std::vector<Arg>& parts, int64_t axis = 0);

// On all axes, if `axes` is empty.
Operand FftShift(const Arg& x, const std::vector<int64_t>& axes = {});
Operand IfftShift(const Arg& x, const std::vector<int64_t>& axes = {});

// As numpy.take. An index out of range fails the run.
Operand Gather(const Arg& data, const Arg& indices, int64_t axis = 0);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_LAYOUT_H_

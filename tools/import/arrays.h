// The array functions that both frameworks have, in standard ops. Axes may be negative; those that
// are written into nodes are not.

#ifndef WAVEKILN_TOOLS_IMPORT_ARRAYS_H_
#define WAVEKILN_TOOLS_IMPORT_ARRAYS_H_

#include "wavekiln/tools/import/sketch.h"

namespace wavekiln::foreign {

// Refuses a number that could overflow in sums of sizes.
int64_t Bounded(int64_t size);
Ints Iota(int64_t count);
Sym IntsAs(Sketch& sketch, const Ints& values, DType dtype);

Sym Cast(Sym x, DType dtype);
Sym Reshape(Sym x, const Shape& shape);
Sym BroadcastTo(Sym x, const Shape& shape);
Sym Transpose(Sym x, const Ints& perm);
Sym MoveAxis(Sym x, int64_t from, int64_t to);
// With no axes, all of size 1.
Sym Squeeze(Sym x, const Ints& axes);
Sym Unsqueeze(Sym x, const Ints& axes);
Sym Concat(const Syms& parts, int64_t axis);
Sym Tile(Sym x, const Ints& counts);
// x[start:stop:step], as in Python.
Sym Slice(Sym x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1);
// x[index], without that axis.
Sym Pick(Sym x, int64_t axis, int64_t index);
Syms Split(Sym x, int64_t axis, const Ints& sizes);
// Negative amounts crop. `fill` is for the mode "constant".
Sym Pad(Sym x, int64_t axis, int64_t before, int64_t after, const std::string& mode = "constant",
        std::optional<Sym> fill = {});
Sym Frame(Sym x, int64_t axis, int64_t length, int64_t hop, int64_t dilation = 1);

// These keep their first input's dtype.
Sym Reduce(const std::string& op, Sym x, const Ints& axes, bool keep);
Sym CumSum(Sym x, int64_t axis, bool exclusive, bool reverse);
Sym Range(Sym start, Sym limit, Sym delta);
Sym Power(Sym base, Sym exponent);
Sym Sign(Sym x);
// As in C: integers are truncated, and a remainder has the sign of a.
Sym Quotient(Sym a, Sym b);
Sym TruncatedRemainder(Sym a, Sym b);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_ARRAYS_H_

// Number-theoretic transforms along the last axis, whose length is 2^k or 3 x 2^k. Inputs need not
// be reduced; results are.

#ifndef WAVEKILN_OPS_NTT_H_
#define WAVEKILN_OPS_NTT_H_

#include <array>
#include <optional>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct NttOptions {
  uint64_t modulus = 0;
  // The forward root, for both directions. By default it is a power of the least primitive root.
  std::optional<uint64_t> root = {};
  // Whether the points are the odd powers of the root, which then has order 2N and not N.
  bool negacyclic = false;
  // Multiplies every point.
  uint64_t coset = 1;
};

// For uint32 or uint64: the polynomial x at the points coset * root^k, in natural order.
Operand Ntt(const Arg& x, const NttOptions& options);
// Its inverse, given the same options.
Operand Intt(const Arg& x, const NttOptions& options);

inline constexpr std::array<uint64_t, 3> kApfloatModuli = {2113929217, 2013265921, 1811939329};

struct ColumnOptions {
  int64_t modulus_index = 0;  // In kApfloatModuli.
  bool inverse = false;
  int64_t start_column = 0;
  std::optional<int64_t> columns = {};  // By default, all from the start.
};

// apfloat's transformColumns, for int32 whose last axis holds the three thirds in a row. Other
// columns are kept as they are. For it to work in place, enqueue it with its input as its output.
Operand NttFactor3Columns(const Arg& x, const ColumnOptions& options);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_NTT_H_

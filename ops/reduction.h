// Statistics over axes. The same input gives the same bits on the same device.
#ifndef WAVEKILN_OPS_REDUCTION_H_
#define WAVEKILN_OPS_REDUCTION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct ReduceOptions {
  std::vector<int64_t> axes = {};  // All, if empty.
  bool keepdims = false;
};

// Integers give 64 bits.
Operand Sum(const Arg& x, const ReduceOptions& options = {});
Operand Prod(const Arg& x, const ReduceOptions& options = {});
// Integers give float64, in these two. Std divides by N - ddof.
Operand Mean(const Arg& x, const ReduceOptions& options = {});
Operand Std(const Arg& x, const ReduceOptions& options = {}, int64_t ddof = 0);
// The sum of the natural logarithms.
Operand SumLn(const Arg& x, const ReduceOptions& options = {});
// NaN spreads.
Operand Min(const Arg& x, const ReduceOptions& options = {});
Operand Max(const Arg& x, const ReduceOptions& options = {});

// The first of equals, or the first NaN, as int64. With no axis, a position in the flat order.
Operand ArgMin(const Arg& x, std::optional<int64_t> axis = std::nullopt);
Operand ArgMax(const Arg& x, std::optional<int64_t> axis = std::nullopt);

// The same four, of magnitudes. Those of a signed integer have its unsigned type.
Operand MinAbs(const Arg& x, const ReduceOptions& options = {});
Operand MaxAbs(const Arg& x, const ReduceOptions& options = {});
Operand ArgMinAbs(const Arg& x, std::optional<int64_t> axis = std::nullopt);
Operand ArgMaxAbs(const Arg& x, std::optional<int64_t> axis = std::nullopt);

struct CumSumOptions {
  std::optional<int64_t> axis = {};  // If absent, all elements in their flat order.
  std::optional<DType> dtype = {};   // The type to add in; by default that of Sum.
  bool exclusive = false;            // Whether each sum stops short of its own element.
};
Operand CumSum(const Arg& x, const CumSumOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_REDUCTION_H_

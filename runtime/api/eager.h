// NPP's signal functions, as calls on device tensors. docs/npp.md maps the names.
//
// Each is a Compute of the op of the same name, so sources broadcast, and a target may be a source.
// The target says what type is wanted. If it is an integer, the result is rounded and saturated,
// and from integer sources it is exact before that, as in the _sfs ops.

#ifndef WAVEKILN_RUNTIME_API_EAGER_H_
#define WAVEKILN_RUNTIME_API_EAGER_H_

#include <optional>
#include <string>

#include "wavekiln/runtime/api/compute.h"

namespace wavekiln::eager {

using In = const Source&;
using Out = const DeviceTensor&;

// The result is divided by 2^factor first. Ties round to "even" or "away" from zero, or all toward
// "zero".
struct Scale {
  int64_t factor = 0;
  std::string rounding = "even";
};

// The source broadcasts to the target. Copy needs the same element type; the others convert.
absl::Status Set(Stream& stream, In value, Out target);
absl::Status Zero(Stream& stream, Out target);
absl::Status Copy(Stream& stream, In x, Out target);
absl::Status Convert(Stream& stream, In x, Out target, const Scale& scale = {});

// a - b and a / b: NPP's Sub and Div take their operands the other way round.
absl::Status Add(Stream& stream, In a, In b, Out target, const Scale& scale = {});
absl::Status Sub(Stream& stream, In a, In b, Out target, const Scale& scale = {});
absl::Status Mul(Stream& stream, In a, In b, Out target, const Scale& scale = {});
absl::Status Div(Stream& stream, In a, In b, Out target, const Scale& scale = {});
absl::Status Minimum(Stream& stream, In a, In b, Out target);
absl::Status Maximum(Stream& stream, In a, In b, Out target);
// total += a * b
absl::Status AddProduct(Stream& stream, In a, In b, Out total, const Scale& scale = {});
absl::Status Normalize(Stream& stream, In x, In offset, In divisor, Out target,
                       const Scale& scale = {});

absl::Status Abs(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Square(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Sqrt(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Cbrt(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Exp(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Log(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status TenLog10(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Atan(Stream& stream, In x, Out target);
absl::Status Cauchy(Stream& stream, In x, In scale, Out target);
absl::Status CauchyD(Stream& stream, In x, In scale, Out target);
absl::Status CauchyDD2(Stream& stream, In x, In scale, Out first, Out second);

// These keep the type of their sources.
absl::Status BitwiseAnd(Stream& stream, In a, In b, Out target);
absl::Status BitwiseOr(Stream& stream, In a, In b, Out target);
absl::Status BitwiseXor(Stream& stream, In a, In b, Out target);
absl::Status BitwiseNot(Stream& stream, In x, Out target);
absl::Status LeftShift(Stream& stream, In x, In count, Out target);
absl::Status RightShift(Stream& stream, In x, In count, Out target);

absl::Status Threshold(Stream& stream, In x, In level, Out target,
                       const std::string& compare = "less");
absl::Status ThresholdValue(Stream& stream, In x, In level, In value, Out target,
                            const std::string& compare = "less");

// Along the last axis, added in the target's type.
absl::Status CumSum(Stream& stream, In x, Out target, bool exclusive = false);

// The rest reduce. A target with one element takes all of the source in its flat order; any other
// has the source's shape without its last axis. One call's targets share their passes over the
// data.

absl::Status Sum(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status SumLn(Stream& stream, In x, Out target);
absl::Status Mean(Stream& stream, In x, Out target, const Scale& scale = {});
absl::Status Std(Stream& stream, In x, Out target, const Scale& scale = {}, int64_t ddof = 0);
absl::Status MeanStd(Stream& stream, In x, Out mean, Out std, const Scale& scale = {},
                     int64_t ddof = 0);

using Wanted = std::optional<DeviceTensor>;

// A position is that of the first of equals.
struct Extremes {
  Wanted min = {};
  Wanted argmin = {};
  Wanted max = {};
  Wanted argmax = {};
};
absl::Status MinMax(Stream& stream, In x, const Extremes& targets);
absl::Status MinMaxAbs(Stream& stream, In x, const Extremes& targets);

struct Errors {
  Wanted average = {};
  Wanted maximum = {};
  Wanted average_relative = {};
  Wanted maximum_relative = {};
};
absl::Status ErrorMetrics(Stream& stream, In a, In b, const Errors& targets);
absl::Status AverageError(Stream& stream, In a, In b, Out target);
absl::Status MaximumError(Stream& stream, In a, In b, Out target);
absl::Status AverageRelativeError(Stream& stream, In a, In b, Out target);
absl::Status MaximumRelativeError(Stream& stream, In a, In b, Out target);

// `kind` is "inf", "l1", "l2" or "l2_squared".
absl::Status Norm(Stream& stream, In x, Out target, const std::string& kind = "l2",
                  const Scale& scale = {});
absl::Status NormDiff(Stream& stream, In a, In b, Out target, const std::string& kind = "l2",
                      const Scale& scale = {});
absl::Status DotProd(Stream& stream, In a, In b, Out target, const Scale& scale = {});
absl::Status CountInRange(Stream& stream, In x, In lower, In upper, Out target);
absl::Status ZeroCrossings(Stream& stream, In x, Out target, const std::string& kind = "product");

}  // namespace wavekiln::eager

#endif  // WAVEKILN_RUNTIME_API_EAGER_H_

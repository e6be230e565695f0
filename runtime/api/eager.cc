#include "wavekiln/runtime/api/eager.h"

#include <algorithm>

#include "wavekiln/graph/status.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/constant.h"
#include "wavekiln/ops/layout.h"
#include "wavekiln/ops/reduction.h"
#include "wavekiln/ops/scaled.h"
#include "wavekiln/ops/standard.h"

namespace wavekiln::eager {
namespace {

using Operands = std::vector<Typed>;

// Messages should not name a line of this file.
Operand Apply(Graph& graph, absl::string_view op, const std::vector<Arg>& inputs,
              Attrs attrs = {}) {
  return graph.Apply(**StandardOps().Find(op), inputs, std::move(attrs), {"", 0});
}

Attrs Ending(Out target, const Scale& scale) {
  return {{"dtype", target.dtype()}, {"scale_factor", scale.factor}, {"rounding", scale.rounding}};
}

Operand Converted(Graph& graph, Operand x, Out target, const Scale& scale = {}) {
  return Apply(graph, "convert", {x}, Ending(target, scale));
}

bool AllIntegers(const Operands& x, Out target) {
  return !IsFloating(target.dtype()) &&
         std::ranges::none_of(x, [](const Typed& t) { return IsFloating(t.type.dtype); });
}

// With the precision of a floating target, if that is more.
std::vector<Arg> Widened(Graph& graph, const Operands& operands, Out target) {
  std::vector<Arg> widened;
  for (const Typed& x : operands) {
    const DType part = IsFloating(target.dtype()) ? PartOf(target.dtype()) : DType::kFloat32;
    widened.emplace_back(Apply(graph, "cast", {x}, {{"dtype", Promote(x.type.dtype, part)}}));
  }
  return widened;
}

absl::Status One(Stream& stream, const std::vector<Source>& sources, Out target,
                 absl::FunctionRef<Operand(Graph&, const Operands&)> recipe) {
  return Compute(stream, sources, std::vector{target},
                 [&](Graph& graph, const Operands& x) { return std::vector{recipe(graph, x)}; });
}

absl::Status Plain(Stream& stream, absl::string_view op, const std::vector<Source>& sources,
                   Out target, const Attrs& attrs = {}) {
  return One(stream, sources, target, [&](Graph& graph, const Operands& x) {
    return Apply(graph, op, {x.begin(), x.end()}, attrs);
  });
}

absl::Status ThenConvert(Stream& stream, absl::string_view op, const std::vector<Source>& sources,
                         Out target, const Attrs& attrs = {}) {
  return One(stream, sources, target, [&](Graph& graph, const Operands& x) {
    return Converted(graph, Apply(graph, op, {x.begin(), x.end()}, attrs), target);
  });
}

absl::Status Arithmetic(Stream& stream, const std::string& op, const std::vector<Source>& sources,
                        Out target, const Scale& scale) {
  return One(stream, sources, target, [&](Graph& graph, const Operands& x) {
    if (AllIntegers(x, target))
      return Apply(graph, op + "_sfs", {x.begin(), x.end()}, Ending(target, scale));
    const std::vector<Arg> floats = Widened(graph, x, target);
    const Operand result =
        op == "ten_log10" ? Apply(graph, "log10", floats) * 10 : Apply(graph, op, floats);
    return Converted(graph, result, target, scale);
  });
}

// One result of a reduction over the last axis.
struct Statistic {
  Wanted target;
  std::function<Operand(Graph&, const Operands&)> recipe;
};

// If it `widens`, the op works in the precision of a floating target.
Statistic OpOf(const Wanted& target, const char* op, const Attrs& attrs = {},
               const Scale& scale = {}, bool widens = false) {
  return {target, [=](Graph& graph, const Operands& x) {
            const std::vector<Arg> inputs = widens && IsFloating(target->dtype())
                                                ? Widened(graph, x, *target)
                                                : std::vector<Arg>(x.begin(), x.end());
            return Converted(graph, Apply(graph, op, inputs, attrs), *target, scale);
          }};
}

Statistic Moment(Out target, const char* op, const Scale& scale, Attrs attrs = {}) {
  attrs.emplace("axes", -1);
  return OpOf(target, op, attrs, scale, true);
}

Operands Flattened(Graph& graph, Operands operands) {
  const TensorType signal = operands[0].type;
  for (Typed& x : operands) {
    if (x.type.shape != signal.shape) continue;
    const Shape flat = {signal.elements()};
    x = {Apply(graph, "reshape", {x}, {{"shape", flat}}), {x.type.dtype, flat}};
  }
  return operands;
}

absl::Status Reduction(Stream& stream, const std::vector<Source>& sources,
                       std::vector<Statistic> statistics) {
  std::erase_if(statistics, [](const Statistic& statistic) { return !statistic.target; });
  if (statistics.empty()) return Invalid("no target is given");
  std::vector<DeviceTensor> targets;
  for (const Statistic& statistic : statistics) targets.push_back(*statistic.target);
  return Compute(stream, sources, targets, [&](Graph& graph, const Operands& x) {
    std::vector<Operand> results;
    for (const auto& [target, recipe] : statistics) {
      results.push_back(target->elements() == 1
                            ? Apply(graph, "reshape", {recipe(graph, Flattened(graph, x))},
                                    {{"shape", target->shape()}})
                            : recipe(graph, x));
    }
    return results;
  });
}

// An exact sum of products, if all are integers.
absl::Status SumOfProducts(Stream& stream, In a, const std::optional<Source>& b, Out target,
                           const Scale& scale) {
  const auto recipe = [&](Graph& graph, Operands x) {
    if (!b && !AllIntegers(x, target)) return Moment(target, "sum", scale).recipe(graph, x);
    if (!b)
      x.push_back({wavekiln::Set(graph, {DType::kInt8, x[0].type.shape}, 1), {DType::kInt8, {}}});
    if (AllIntegers(x, target))
      return Apply(graph, "dot_prod_sfs", {x[0], x[1]}, Ending(target, scale));
    return Converted(graph, Apply(graph, "dot_prod", Widened(graph, x, target)), target, scale);
  };
  return Reduction(stream, b ? std::vector{a, *b} : std::vector{a}, {{target, recipe}});
}

absl::Status NormOf(Stream& stream, const char* op, const std::vector<Source>& sources, Out target,
                    const std::string& kind, const Scale& scale) {
  Attrs attrs = {{"kind", kind}};
  if (IsFloating(target.dtype())) attrs.emplace("dtype", PartOf(target.dtype()));
  return Reduction(stream, sources, {OpOf(target, op, attrs, scale)});
}

}  // namespace

absl::Status Set(Stream& stream, In value, Out target) {
  return One(stream, {value}, target, [&](Graph& graph, const Operands& x) {
    Operand element = x[0];
    if (x[0].type.dtype != target.dtype()) element = Converted(graph, element, target);
    return Apply(graph, "broadcast_to", {element}, {{"shape", target.shape()}});
  });
}
absl::Status Zero(Stream& stream, Out target) {
  return Plain(stream, "zero", {}, target, {{"dtype", target.dtype()}, {"shape", target.shape()}});
}
absl::Status Copy(Stream& stream, In x, Out target) {
  return Plain(stream, "broadcast_to", {x}, target, {{"shape", target.shape()}});
}
absl::Status Convert(Stream& stream, In x, Out target, const Scale& scale) {
  return One(stream, {x}, target, [&](Graph& graph, const Operands& in) {
    return Apply(graph, "broadcast_to", {Converted(graph, in[0], target, scale)},
                 {{"shape", target.shape()}});
  });
}

absl::Status Add(Stream& stream, In a, In b, Out target, const Scale& scale) {
  return Arithmetic(stream, "add", {a, b}, target, scale);
}
absl::Status Sub(Stream& stream, In a, In b, Out target, const Scale& scale) {
  return Arithmetic(stream, "sub", {a, b}, target, scale);
}
absl::Status Mul(Stream& stream, In a, In b, Out target, const Scale& scale) {
  return Arithmetic(stream, "mul", {a, b}, target, scale);
}
absl::Status Div(Stream& stream, In a, In b, Out target, const Scale& scale) {
  return Arithmetic(stream, "div", {a, b}, target, scale);
}
absl::Status Minimum(Stream& stream, In a, In b, Out target) {
  return ThenConvert(stream, "minimum", {a, b}, target);
}
absl::Status Maximum(Stream& stream, In a, In b, Out target) {
  return ThenConvert(stream, "maximum", {a, b}, target);
}
absl::Status AddProduct(Stream& stream, In a, In b, Out total, const Scale& scale) {
  return Arithmetic(stream, "add_product", {total, a, b}, total, scale);
}
absl::Status Normalize(Stream& stream, In x, In offset, In divisor, Out target,
                       const Scale& scale) {
  return Arithmetic(stream, "normalize", {x, offset, divisor}, target, scale);
}

absl::Status Abs(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "abs", {x}, target, scale);
}
absl::Status Square(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "square", {x}, target, scale);
}
absl::Status Sqrt(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "sqrt", {x}, target, scale);
}
absl::Status Cbrt(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "cbrt", {x}, target, scale);
}
absl::Status Exp(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "exp", {x}, target, scale);
}
absl::Status Log(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "log", {x}, target, scale);
}
absl::Status TenLog10(Stream& stream, In x, Out target, const Scale& scale) {
  return Arithmetic(stream, "ten_log10", {x}, target, scale);
}
absl::Status Atan(Stream& stream, In x, Out target) {
  return ThenConvert(stream, "atan", {x}, target);
}
absl::Status Cauchy(Stream& stream, In x, In scale, Out target) {
  return ThenConvert(stream, "cauchy", {x, scale}, target);
}
absl::Status CauchyD(Stream& stream, In x, In scale, Out target) {
  return ThenConvert(stream, "cauchy_d", {x, scale}, target);
}
absl::Status CauchyDD2(Stream& stream, In x, In scale, Out first, Out second) {
  return Compute(stream, {x, scale}, {first, second}, [&](Graph& graph, const Operands& in) {
    return std::vector{Converted(graph, Apply(graph, "cauchy_d", {in[0], in[1]}), first),
                       Converted(graph, Apply(graph, "cauchy_d2", {in[0], in[1]}), second)};
  });
}

absl::Status BitwiseAnd(Stream& stream, In a, In b, Out target) {
  return Plain(stream, "bitwise_and", {a, b}, target);
}
absl::Status BitwiseOr(Stream& stream, In a, In b, Out target) {
  return Plain(stream, "bitwise_or", {a, b}, target);
}
absl::Status BitwiseXor(Stream& stream, In a, In b, Out target) {
  return Plain(stream, "bitwise_xor", {a, b}, target);
}
absl::Status BitwiseNot(Stream& stream, In x, Out target) {
  return Plain(stream, "bitwise_not", {x}, target);
}
absl::Status LeftShift(Stream& stream, In x, In count, Out target) {
  return Plain(stream, "left_shift", {x, count}, target);
}
absl::Status RightShift(Stream& stream, In x, In count, Out target) {
  return Plain(stream, "right_shift", {x, count}, target);
}

absl::Status Threshold(Stream& stream, In x, In level, Out target, const std::string& compare) {
  return ThenConvert(stream, "threshold", {x, level}, target, {{"compare", compare}});
}
absl::Status ThresholdValue(Stream& stream, In x, In level, In value, Out target,
                            const std::string& compare) {
  return ThenConvert(stream, "threshold_value", {x, level, value}, target, {{"compare", compare}});
}

absl::Status CumSum(Stream& stream, In x, Out target, bool exclusive) {
  return Plain(stream, "cumsum", {x}, target,
               {{"axis", -1}, {"dtype", target.dtype()}, {"exclusive", exclusive}});
}

absl::Status Sum(Stream& stream, In x, Out target, const Scale& scale) {
  return SumOfProducts(stream, x, std::nullopt, target, scale);
}
absl::Status SumLn(Stream& stream, In x, Out target) {
  return Reduction(stream, {x}, {Moment(target, "sum_ln", {})});
}
absl::Status Mean(Stream& stream, In x, Out target, const Scale& scale) {
  return Reduction(stream, {x}, {Moment(target, "mean", scale)});
}
absl::Status Std(Stream& stream, In x, Out target, const Scale& scale, int64_t ddof) {
  return Reduction(stream, {x}, {Moment(target, "std", scale, {{"ddof", ddof}})});
}
absl::Status MeanStd(Stream& stream, In x, Out mean, Out std, const Scale& scale, int64_t ddof) {
  return Reduction(stream, {x},
                   {Moment(mean, "mean", scale), Moment(std, "std", scale, {{"ddof", ddof}})});
}

absl::Status MinMax(Stream& stream, In x, const Extremes& targets) {
  return Reduction(
      stream, {x},
      {OpOf(targets.min, "min", {{"axes", -1}}), OpOf(targets.argmin, "argmin", {{"axis", -1}}),
       OpOf(targets.max, "max", {{"axes", -1}}), OpOf(targets.argmax, "argmax", {{"axis", -1}})});
}
absl::Status MinMaxAbs(Stream& stream, In x, const Extremes& targets) {
  return Reduction(stream, {x},
                   {OpOf(targets.min, "min_abs", {{"axes", -1}}),
                    OpOf(targets.argmin, "argmin_abs", {{"axis", -1}}),
                    OpOf(targets.max, "max_abs", {{"axes", -1}}),
                    OpOf(targets.argmax, "argmax_abs", {{"axis", -1}})});
}

absl::Status ErrorMetrics(Stream& stream, In a, In b, const Errors& targets) {
  return Reduction(stream, {a, b},
                   {OpOf(targets.average, "average_error"), OpOf(targets.maximum, "maximum_error"),
                    OpOf(targets.average_relative, "average_relative_error"),
                    OpOf(targets.maximum_relative, "maximum_relative_error")});
}
absl::Status AverageError(Stream& stream, In a, In b, Out target) {
  return ErrorMetrics(stream, a, b, {.average = target});
}
absl::Status MaximumError(Stream& stream, In a, In b, Out target) {
  return ErrorMetrics(stream, a, b, {.maximum = target});
}
absl::Status AverageRelativeError(Stream& stream, In a, In b, Out target) {
  return ErrorMetrics(stream, a, b, {.average_relative = target});
}
absl::Status MaximumRelativeError(Stream& stream, In a, In b, Out target) {
  return ErrorMetrics(stream, a, b, {.maximum_relative = target});
}

absl::Status Norm(Stream& stream, In x, Out target, const std::string& kind, const Scale& scale) {
  return NormOf(stream, "norm", {x}, target, kind, scale);
}
absl::Status NormDiff(Stream& stream, In a, In b, Out target, const std::string& kind,
                      const Scale& scale) {
  return NormOf(stream, "norm_diff", {a, b}, target, kind, scale);
}
absl::Status DotProd(Stream& stream, In a, In b, Out target, const Scale& scale) {
  return SumOfProducts(stream, a, b, target, scale);
}
absl::Status CountInRange(Stream& stream, In x, In lower, In upper, Out target) {
  return Reduction(stream, {x, lower, upper}, {OpOf(target, "count_in_range")});
}
absl::Status ZeroCrossings(Stream& stream, In x, Out target, const std::string& kind) {
  return Reduction(stream, {x}, {OpOf(target, "zero_crossings", {{"kind", kind}})});
}

}  // namespace wavekiln::eager

#include "wavekiln/ops/smoothing.h"

#include <cmath>

#include "wavekiln/ops/image_parts.h"

namespace wavekiln {
namespace {

OpDef MovingOp(const char* name, const char* doc, Statistic statistic) {
  return {name,
          doc,
          {"x"},
          {Required({"size", AttrKind::kLength, "Samples in a window."}), AxisAttr()},
          [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis"));
            const int64_t size = call.Integer("size");
            if (size > call.input().size(axis))
              return Invalid("size is ", size, ", but the axis has only ", call.input().size(axis),
                             " samples");
            return MovingStatistic(call.input(), axis, size, statistic);
          }};
}

// The orthonormal polynomials on `length` even points, of the degrees 0 to `degree`: that
// derivative of each, at a place.
std::vector<double> GramPolynomials(int64_t length, int64_t degree, int64_t derivative,
                                    double place) {
  if (derivative > degree) return std::vector<double>(degree + 1);
  const auto n = static_cast<double>(length);
  const auto link = [&](double k) {
    return k == 0 ? 0 : k * std::sqrt((n * n - k * k) / (16 * k * k - 4));
  };
  std::vector<double> lower(degree + 1);
  std::vector<double> values(degree + 1);
  for (int64_t d = 0; d <= derivative; ++d, std::swap(lower, values)) {
    values[0] = d == 0 ? 1 / std::sqrt(n) : 0;
    for (int k = 0; k < degree; ++k) {
      values[k + 1] = ((place - (n - 1) / 2) * values[k] + static_cast<double>(d) * lower[k] -
                       (k > 0 ? link(k) * values[k - 1] : 0)) /
                      link(k + 1);
    }
  }
  return lower;
}

absl::StatusOr<Value> ExpandSavgol(const OpCall& call, const Value& given) {
  constexpr int64_t kMostDegree = 64;
  const int64_t length = call.Integer("window_length");
  const int64_t degree = call.Integer("polyorder");
  if (degree >= length)
    return Invalid("polyorder must be less than window_length (", length, "), not ", degree);
  if (degree > kMostDegree)
    return PastLimit("polyorder is ", degree, ", but the limit is ", kMostDegree);
  WK_RETURN_IF_ERROR(CheckHasSamples(given));
  WK_RETURN_IF_ERROR(CheckTableSize({length, degree + 1}));
  const Value x = CastTo(given, Inexact(given.dtype()));
  const int last = LastAxis(x);
  // [places, degrees]
  const auto table = [&](double first, int64_t count, int64_t derivative) {
    std::vector<double> rows;
    for (int i = 0; i < count; ++i) {
      for (const double value : GramPolynomials(length, degree, derivative, first + i))
        rows.push_back(value / std::pow(call.Number("delta"), derivative));
    }
    return rows;
  };
  const auto constant = [&](const std::vector<double>& rows) {
    return TableOf(x.builder(), rows,
                   {PartOf(x.dtype()), {std::ssize(rows) / (degree + 1), degree + 1}});
  };
  const std::vector<double> basis = table(0, length, 0);
  const std::vector<double> middle =
      table(static_cast<double>(length - 1) / 2, 1, call.Integer("deriv"));
  std::vector<double> taps(length);
  for (size_t i = 0; i < basis.size(); ++i)
    taps[i / middle.size()] += basis[i] * middle[i % middle.size()];
  const Value weights = TableOf(x.builder(), taps, {PartOf(x.dtype()), {length}});

  const int64_t half = length / 2;
  if (call.Text("mode") != "interp") {
    WK_ASSIGN_OR_RETURN(const Value extended,
                        Extended(x, last, length - 1 - half, half, BoundaryOf(call)));
    return Correlated(extended, last, weights);
  }
  if (length > LengthOf(x))
    return Invalid("in the mode interp, window_length must be at most ", LengthOf(x), ", not ",
                   length);
  const auto fitted = [&](int64_t start, int64_t first) -> absl::StatusOr<Value> {
    WK_ASSIGN_OR_RETURN(const Value fit,
                        Applied("matmul", {Sliced(x, last, start, length), constant(basis)}));
    return Applied(
        "matmul",
        {fit, Permuted(constant(table(static_cast<double>(first), half, call.Integer("deriv"))),
                       {1, 0})});
  };
  WK_ASSIGN_OR_RETURN(const Value head, fitted(0, 0));
  WK_ASSIGN_OR_RETURN(const Value tail, fitted(LengthOf(x) - length, length - half));
  return Joined(
      {head, Sliced(Correlated(x, last, weights), last, 1 - length % 2, LengthOf(x) - 2 * half),
       tail},
      last);
}

}  // namespace

std::vector<OpDef> SmoothingOps() {
  using enum AttrKind;
  return {MovingOp("moving_mean",
                   "The mean of each whole window, as of numpy's sliding_window_view. A large "
                   "sample or a NaN affects only the windows that hold it.",
                   Statistic::kMean),
          MovingOp("moving_max", "The greatest sample of each.", Statistic::kMax),
          MovingOp("moving_min", "The least sample of each.", Statistic::kMin),
          AxisOp("savgol_filter",
                 "Fits a polynomial around each sample, as scipy.signal.savgol_filter.",
                 {Required({"window_length", kLength, "Samples in a fit."}),
                  Required({"polyorder", kSize, "The degree, up to 64."}),
                  {"deriv", kSize, "Which derivative of it is given.", 0},
                  {"delta", kNumber, "The spacing of the samples, for that.", 1},
                  {"mode",
                   kChoice,
                   "interp fits the first and the last window; the others extend the ends.",
                   "interp",
                   {"interp", "mirror", "constant", "nearest", "wrap"}},
                  {"cval", kNumber, "The constant.", 0}},
                 ExpandSavgol)};
}

Operand MovingMean(const Arg& x, int64_t size, int64_t axis) {
  return Build("moving_mean", {x}, {{"size", size}, {"axis", axis}});
}
Operand MovingMax(const Arg& x, int64_t size, int64_t axis) {
  return Build("moving_max", {x}, {{"size", size}, {"axis", axis}});
}
Operand MovingMin(const Arg& x, int64_t size, int64_t axis) {
  return Build("moving_min", {x}, {{"size", size}, {"axis", axis}});
}
Operand SavgolFilter(const Arg& x, int64_t window_length, int64_t polyorder,
                     const SavgolOptions& options) {
  return Build("savgol_filter", {x},
               {{"window_length", window_length},
                {"polyorder", polyorder},
                {"deriv", options.deriv},
                {"delta", options.delta},
                {"axis", options.axis},
                {"mode", options.mode},
                {"cval", options.cval}});
}

}  // namespace wavekiln

#include "wavekiln/ops/order.h"

#include <cmath>

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

// The best `count`. Falling order is the rising order of the flipped line, read backward: that
// keeps ties in their order, and puts NaN first.
absl::StatusOr<Value> Ordered(const Value& x, int64_t count, bool falls, bool gives_places) {
  WK_RETURN_IF_ERROR(CheckReal(x));
  WK_RETURN_IF_ERROR(CheckPlaces(x));
  const int last = LastAxis(x);
  const int64_t n = LengthOf(x);
  if (count > n) return Invalid("k is ", count, ", but the axis has only ", n, " elements");
  if (!gives_places)
    return falls ? Flipped(Sorted(x, n - count, count), last) : Sorted(x, 0, count);
  return CastTo(falls ? static_cast<double>(n - 1) -
                            Flipped(SortingPlaces(Flipped(x, last), n - count, count), last)
                      : SortingPlaces(x, 0, count),
                DType::kInt64);
}

// With the attribute's axes as one, which is last.
absl::StatusOr<Value> AsLines(const OpCall& call, Value x) {
  WK_RETURN_IF_ERROR(CheckReal(x));
  WK_ASSIGN_OR_RETURN(std::vector<int> axes, call.Axes("axes"));
  std::ranges::sort(axes);
  for (int moved = 0; const int axis : axes) x = MovedAxis(x, axis - moved++, LastAxis(x));
  const Shape shape = x.shape();
  Shape lines(shape.begin(), shape.end() - std::ssize(axes));
  lines.push_back(Elements({shape.end() - std::ssize(axes), shape.end()}));
  return Reshaped(x, lines);
}

// For each share, along a new last axis.
Value Quantiles(const Value& x, const std::vector<double>& shares, const std::string& method) {
  const bool picks = method == "lower" || method == "higher" || method == "nearest";
  const DType dtype = picks ? x.dtype() : Inexact(x.dtype());
  const Shape shape = WithLast(x.shape(), {std::ssize(shares)});
  if (LengthOf(x) == 0 || shares.empty())
    return x.builder().Fill(Term::Literal(Scalar::Float(NAN), Inexact(dtype)), shape);
  std::vector<double> lows;
  std::vector<double> highs;
  std::vector<double> weights;
  for (const double share : shares) {
    double place = share * static_cast<double>(LengthOf(x) - 1);
    if (picks)
      place = method == "lower"    ? std::floor(place)
              : method == "higher" ? std::ceil(place)
                                   : std::nearbyint(place);
    lows.push_back(std::floor(place));
    highs.push_back(std::ceil(place));
    weights.push_back(method == "midpoint" && place != lows.back() ? 0.5 : place - lows.back());
  }
  const double first = std::ranges::min(lows);
  const Value stretch =
      Sorted(x, std::llround(first), std::llround(std::ranges::max(highs) - first) + 1);
  const auto at = [&](const std::vector<double>& places) {
    if (places.size() == 1)
      return CastTo(Sliced(stretch, LastAxis(x), std::llround(places[0] - first), 1), dtype);
    return CastTo(
        TakenAt(stretch,
                TableOf(x.builder(), places, {DType::kInt32, {std::ssize(places)}}) - first),
        dtype);
  };
  Value result = at(lows);
  if (lows != highs) {
    result = MapAll(
        {result, at(highs), TableOf(x.builder(), weights, {dtype, {std::ssize(weights)}})},
        [](const Terms& t) {
          const Term gap = t[1] - t[0];
          const Term between = Choose(t[2] < 0.5, t[0] + gap * t[2], t[1] - gap * (1 - t[2]));
          return Choose(Equals(t[0], t[1]), t[0],
                        Choose(Equals(t[2], 0.5), t[0] * 0.5 + t[1] * 0.5, between));
        });
  }
  if (!IsFloating(x.dtype())) return result;
  const Value peak =
      Reduce({x}, {LastAxis(x)}, Fold::With(term::Max, Term::Literal(Lowest(dtype), dtype)));
  return MapAll({result, WithUnitAxis(peak, LastAxis(x))},
                [](const Terms& t) { return Choose(term::IsNan(t[1]), t[1], t[0]); });
}

absl::StatusOr<Value> ExpandQuantile(const OpCall& call) {
  const bool is_median = !call.Has("q");
  const std::vector<double> shares = is_median ? std::vector{0.5} : call.Numbers("q");
  if (!std::ranges::all_of(shares, [](double q) { return q >= 0 && q <= 1; }))
    return Invalid("q must be from 0 to 1, not ", call.Get("q").ToString());
  WK_ASSIGN_OR_RETURN(const Value x, AsLines(call, call.input()));
  WK_RETURN_IF_ERROR(CheckPlaces(x));
  Shape shape = WithLast(x.shape(), {});
  if (call.Bool("keepdims")) {
    WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
    shape = KeptShape(call.input(), axes);
  }
  if (!is_median && call.Get("q").get<Attr::List>() != nullptr)
    shape.insert(shape.begin(), std::ssize(shares));
  WK_RETURN_IF_ERROR(CheckShape(shape));
  return Reshaped(
      MovedAxis(Quantiles(x, shares, is_median ? "linear" : call.Text("method")), LastAxis(x), 0),
      shape);
}

absl::StatusOr<Value> ExpandSearchsorted(const OpCall& call) {
  const Value sorted = CastTo(call.input(0), call.CommonType());
  const Value given = CastTo(call.input(1), call.CommonType());
  WK_RETURN_IF_ERROR(CheckReal(sorted));
  WK_RETURN_IF_ERROR(CheckPlaces(sorted));
  const Value values = given.rank() > 0 ? given : WithUnitAxis(given, 0);
  WK_ASSIGN_OR_RETURN(
      const Shape shape,
      CommonLines(sorted, values, given.rank() > 0 ? Shape{LengthOf(given)} : Shape{}));
  return CastTo(Reshaped(Searched(sorted, values, call.Text("side") == "right"), shape),
                DType::kInt64);
}

constexpr int64_t kMostBins = 1 << 26;

// [..., bins + 1], as from numpy.linspace.
absl::StatusOr<Value> EvenEdges(const OpCall& call, const Value& x, int64_t bins) {
  const auto count = static_cast<double>(bins);
  if (call.Has("range") || LengthOf(x) == 0) {
    std::vector<double> range = call.Has("range") ? call.Numbers("range") : std::vector{0.0, 1.0};
    if (range.size() != 2 || range[0] > range[1])
      return Invalid("range must be [low, high], not ", call.Get("range").ToString());
    if (range[0] == range[1]) range = {range[0] - 0.5, range[1] + 0.5};
    std::vector<double> edges(bins + 1, range[1]);
    for (int64_t i = 0; i < bins; ++i)
      edges[i] = static_cast<double>(i) * ((range[1] - range[0]) / count) + range[0];
    return FloatTable(x.builder(), edges, {x.dtype(), {bins + 1}});
  }
  WK_ASSIGN_OR_RETURN(const Value least, Applied("min", {x}, {{"axes", -1}, {"keepdims", true}}));
  WK_ASSIGN_OR_RETURN(const Value most, Applied("max", {x}, {{"axes", -1}, {"keepdims", true}}));
  x.builder().Require(most - least < INFINITY, "an element is NaN or infinite, so give a range");
  return MapAll({least, most, CastTo(Counting(x.builder(), bins + 1), x.dtype())},
                [&](const Terms& t) {
                  const Term margin = Choose(Equals(t[0], t[1]), Like(0.5, t[0]), Like(0, t[0]));
                  const Term low = t[0] - margin;
                  const Term high = t[1] + margin;
                  return Choose(t[2] < count, t[2] * ((high - low) / count) + low, high);
                });
}

// -1 for what lies outside. Rounding may put a guess one bin off, so it is checked against the
// edges.
Value BinsOf(const Value& x, const Value& edges, bool are_even) {
  const auto bins = static_cast<double>(LengthOf(edges) - 1);
  const Value low = Sliced(edges, LastAxis(edges), 0, 1);
  const Value high = Sliced(edges, LastAxis(edges), LengthOf(edges) - 1, 1);
  Value bin = Least(are_even ? CastTo((x - low) * (bins / (high - low)), DType::kInt32)
                             : Searched(edges, x, true) - 1,
                    bins - 1);
  if (are_even) {
    bin = MapAll({x, bin, TakenAt(edges, bin), TakenAt(edges, bin + 1)}, [&](const Terms& t) {
      return Choose(t[0] < t[2], t[1] - 1, Choose(t[0] < t[3], t[1], Least(t[1] + 1, bins - 1)));
    });
  }
  return Choose(low <= x && x <= high, bin, Like(-1, bin));
}

// Each chunk of a line is counted alone, so that threads and blocks can share the line.
Value Counted(const Value& bins, const Value& weights, int64_t count) {
  const int last = LastAxis(bins);
  const int64_t chunk = std::max<int64_t>(1 << 15, 16 * count);
  const DType total = SumType(weights.dtype());
  if (LengthOf(bins) <= chunk) return CastTo(Scattered(bins, weights, count), total);
  const auto chunks = [&](const Value& x) {
    return Framed(Resized(x, last, CeilDiv(LengthOf(bins), chunk) * chunk), last, chunk, chunk);
  };
  return Reduce({Scattered(chunks(bins), chunks(weights), count)}, {last}, Fold::Sum(total));
}

absl::StatusOr<Value> ExpandHistogram(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Value x,
                      AsLines(call, CastTo(call.input(), Inexact(call.input().dtype()))));
  const bool are_even = call.Get("bins").get<Attr::List>() == nullptr;
  const std::vector<double> given = call.Numbers("bins");
  const int64_t bins = are_even ? call.Get("bins").AsInteger().value_or(0) : std::ssize(given) - 1;
  if (bins < 1 || bins > kMostBins || !std::ranges::is_sorted(given))
    return Invalid("bins must be from 1 to 2^26, or their rising edges, not ",
                   call.Get("bins").ToString());
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {bins + 1})));
  WK_ASSIGN_OR_RETURN(const Value edges,
                      are_even ? EvenEdges(call, x, bins)
                               : FloatTable(x.builder(), given, {x.dtype(), {bins + 1}}));
  if (call.Text("result") == "edges") return Broadcast(edges, WithLast(x.shape(), {bins + 1}));

  Value weights = x.builder().Fill(Term::Literal(Scalar::Int(1), DType::kInt32), x.shape());
  if (call.input_count() > 1) {
    if (call.input(1).shape() != call.input().shape())
      return Invalid("the weights must have the shape of x, but are ",
                     ToString(call.input(1).type()));
    WK_ASSIGN_OR_RETURN(weights,
                        AsLines(call, CastTo(call.input(1), SumType(call.input(1).dtype()))));
  }
  const Value counts = Counted(BinsOf(x, edges, are_even), weights, bins);
  if (!call.Bool("density")) return counts;
  const Value shares = CastTo(counts, x.dtype());
  WK_ASSIGN_OR_RETURN(const Value widths, Applied("diff", {edges}));
  return shares / widths / WithUnitAxis(Summed(shares, LastAxis(x)), LastAxis(x));
}

}  // namespace

std::vector<OpDef> OrderOps() {
  using enum AttrKind;
  const auto sort = [](const char* name, const char* doc, bool gives_places) {
    return AxisOp(name, doc, {{"descending", kBool, "Whether the greatest comes first.", false}},
                  [=](const OpCall& call, const Value& x) {
                    return Ordered(x, LengthOf(x), call.Bool("descending"), gives_places);
                  });
  };
  const AttrDef axes = {"axes", kIntegers, "The axes to reduce. Default: all."};
  const AttrDef keepdims = KeepDims();
  return {
      sort("sort", "Real numbers in order, as numpy.sort. NaN counts as the greatest.", false),
      sort("argsort", "Their int64 positions. Equal elements keep their order.", true),
      AxisOp("top_k", "The k greatest elements, the greatest first, as jax.lax.top_k.",
             {Required({"k", kSize, "How many."}),
              {"largest", kBool, "If not, it gives the least.", true},
              {"result",
               kChoice,
               "The elements, or their int64 positions.",
               "values",
               {"values", "indices"}}},
             [](const OpCall& call, const Value& x) {
               return Ordered(x, call.Integer("k"), call.Bool("largest"),
                              call.Text("result") == "indices");
             }),
      {"median",
       "As numpy.median. Integers give float64, and any NaN gives NaN.",
       {"x"},
       {axes, keepdims},
       ExpandQuantile},
      {"quantile",
       "As numpy.quantile.",
       {"x"},
       {Required({"q", kNumbers,
                  "A share from 0 to 1; or a list of them, which makes a new first axis."}),
        axes,
        keepdims,
        {"method",
         kChoice,
         "What is taken between two elements.",
         "linear",
         {"linear", "lower", "higher", "nearest", "midpoint"}}},
       ExpandQuantile},
      {"searchsorted",
       "Where values would go in the last axis of sorted, as numpy.searchsorted. Other axes "
       "broadcast.",
       {"sorted", "values"},
       {{"side", kChoice, "Of the elements that are equal.", "left", {"left", "right"}}},
       ExpandSearchsorted},
      WithOptional(
          1, {"histogram",
              "How many elements fall in each bin, as numpy.histogram.",
              {"x", "weights"},
              {{"bins", kNumbers, "Their number, or a list of their edges.", 10},
               {"range", kNumbers, "[low, high]. Default: from the least element to the greatest."},
               axes,
               {"density", kBool, "Whether the result's integral is 1.", false},
               {"result", kChoice, "Which of NumPy's two.", "counts", {"counts", "edges"}}},
              ExpandHistogram}),
  };
}

Operand Sort(const Arg& x, int64_t axis, bool descending) {
  return Build("sort", {x}, {{"axis", axis}, {"descending", descending}});
}
Operand Argsort(const Arg& x, int64_t axis, bool descending) {
  return Build("argsort", {x}, {{"axis", axis}, {"descending", descending}});
}
Operand TopK(const Arg& x, int64_t k, const TopKOptions& options) {
  return Build(
      "top_k", {x},
      {{"k", k}, {"axis", options.axis}, {"largest", options.largest}, {"result", options.result}});
}
Operand Median(const Arg& x, const ReduceOptions& options) {
  return BuildReduction("median", x, options);
}
Operand Quantile(const Arg& x, const Attr& q, const ReduceOptions& options,
                 const std::string& method) {
  return BuildReduction("quantile", x, options, {{"q", q}, {"method", method}});
}
Operand Searchsorted(const Arg& sorted, const Arg& values, const std::string& side) {
  return Build("searchsorted", {sorted, values}, {{"side", side}});
}
Operand Histogram(const Arg& x, const HistogramOptions& options) {
  Attrs attrs = {{"bins", options.bins}, {"density", options.density}, {"result", options.result}};
  SetIfGiven(attrs, "range", options.range);
  SetIfGiven(attrs, "axes", options.axes);
  return Build("histogram", AndIfGiven({x}, options.weights), std::move(attrs));
}

}  // namespace wavekiln

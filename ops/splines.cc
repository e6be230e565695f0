#include "wavekiln/ops/splines.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/image_parts.h"

namespace wavekiln {
namespace {

// The B-splines that are not 0 at `t` past a knot, by de Boor's recursion.
template <typename T>
std::vector<T> SplineWeights(int order, const T& t, const T& one) {
  std::vector<T> weights = {one};
  for (int k = 1; k <= order; ++k) {
    weights.push_back(weights.back() * t / k);
    for (int j = k - 1; j > 0; --j)
      weights[j] = (weights[j - 1] * (t + (k - j)) + weights[j] * ((j + 1) - t)) / k;
    weights[0] = weights[0] * (1 - t) / k;
  }
  return weights;
}

// The inverse of the sampled B-spline, as far as it matters in that precision.
std::vector<double> Prefilter(int order, DType part) {
  constexpr int kPoints = 128;
  const std::vector<double> samples = SplineWeights(order, order % 2 == 0 ? 0.5 : 0.0, 1.0);
  const auto tap = [&](int lag) {
    long double sum = 0;
    for (int k = 0; k < kPoints; ++k) {
      const long double angle = 2 * std::numbers::pi_v<long double> * k / kPoints;
      long double response = 0;
      for (int j = -(order / 2); const double sample : samples)
        response += sample * std::cos(angle * j++);
      sum += std::cos(angle * lag) / response;
    }
    return static_cast<double>(sum / kPoints);
  };
  std::vector<double> taps = {tap(0)};
  for (int lag = 1;
       lag < kPoints / 2 && std::abs(taps[0]) > (part == DType::kFloat32 ? 2e-8 : 1e-16); ++lag) {
    taps.push_back(tap(lag));
    taps.insert(taps.begin(), taps.back());
  }
  return taps;
}

// The same place, as near to an axis of n as the mode allows.
Term Folded(const Term& x, const std::string& mode, double n, double slack) {
  const auto modulo = [](const Term& y, double period) { return y - Floored(y / period) * period; };
  const Term is_inside = 0 <= x && x <= n - 1;
  Term folded = x;
  if (mode == "grid-wrap") folded = modulo(x, n);
  if (mode == "wrap") folded = n > 1 ? modulo(x, n - 1) : Like(0, x);
  if (mode == "mirror")
    folded = n > 1 ? (n - 1) - term::Abs(modulo(x, 2 * n - 2) - (n - 1)) : Like(0, x);
  if (mode == "reflect" || mode == "grid-mirror")
    folded = (n - 0.5) - term::Abs(modulo(x + 0.5, 2 * n) - n);
  return Choose(is_inside, x, Least(Most(folded, -slack), n - 1 + slack));
}

absl::StatusOr<Value> ExpandMapCoordinates(const OpCall& call) {
  const Value given = call.input(1);
  WK_RETURN_IF_ERROR(CheckReal(given));
  if (given.rank() == 0 || given.size(0) < 1 || given.size(0) > call.input().rank() ||
      call.input().elements() == 0)
    return Invalid("the coordinates must be [d, ...] for d axes of ", ToString(call.input().type()),
                   ", but are ", ToString(given.shape()));
  if (call.Integer("order") > 5)
    return Invalid("order must be from 0 to 5, not ", call.Integer("order"));
  const auto order = static_cast<int>(call.Integer("order"));
  const std::string mode = call.Text("mode");
  const bool filters = order > 1 && call.Bool("prefilter");
  const Extension boundary =
      BoundaryOf(call, mode == "constant" || mode == "wrap" ? "mirror" : mode);
  // So far past its ends, a spline has settled to their value. It is SciPy's figure.
  const int slack = filters && (mode == "nearest" || mode == "grid-constant") ? 12 : order / 2 + 1;
  const int margin = slack + order / 2 + 1;

  Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  const DType part = PartOf(x.dtype());
  const std::vector<double> taps = filters ? Prefilter(order, part) : std::vector<double>();
  const int first = x.rank() - static_cast<int>(given.size(0));
  const int64_t points = given.elements() / given.size(0);
  const Value places =
      Reshaped(CastTo(given, Promote(Inexact(given.dtype()), part)), {given.elements()});
  Shape shape = x.shape();
  shape.resize(first);
  for (int axis = 1; axis < given.rank(); ++axis) shape.push_back(given.size(axis));
  WK_RETURN_IF_ERROR(CheckShape(shape));
  WK_RETURN_IF_ERROR(CheckTableSize(Shape(given.size(0), order + 1)));

  Stencil stencil;
  Value is_inside = x.builder().Fill(Term::Literal(Scalar::Int(1), DType::kBool), {});
  const Shape sizes = x.shape();
  for (int axis = first; axis < x.rank(); ++axis) {
    const auto n = static_cast<double>(sizes[axis]);
    const Value line = Sliced(places, 0, (axis - first) * points, points);
    is_inside = is_inside && 0 <= line && line <= n - 1;
    const Value place = Map(line, [&](const Term& t) {
      return Folded(t, mode, n, slack) + (order % 2 == 0 ? 0.5 : 0);
    });
    const Value knot = Map(place, Floored);
    stencil.corners.push_back(CastTo(knot, DType::kInt32) + (margin - (order >> 1)));
    const Value past = WithUnitAxis(CastTo(place - knot, part), 0);
    stencil.weights.push_back(
        Joined(SplineWeights(order, past, Broadcast(Like(1, past), past.shape())), 0));
    const int64_t reach = margin + std::ssize(taps) / 2;
    WK_ASSIGN_OR_RETURN(x, Extended(x, axis, reach, reach, boundary));
  }
  for (int axis = first; axis < x.rank() && filters; ++axis)
    x = Correlated(x, axis, TableOf(x.builder(), taps, {part, {std::ssize(taps)}}));
  const Shape padded = x.shape();
  if (Elements({padded.begin() + first, padded.end()}) > 1 << 30)
    return PastLimit("with its margins, the grid has more than 2^30 points");
  const Value values = stencil.Read(x);
  return Reshaped(
      mode == "constant" ? Choose(is_inside, values, Like(BoundaryOf(call).value, values)) : values,
      shape);
}

absl::StatusOr<Value> ExpandInterp(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  for (const int i : {0, 1}) WK_RETURN_IF_ERROR(CheckReal(call.input(i)));
  const Value x = Reshaped(CastTo(call.input(0), PartOf(dtype)), {call.input(0).elements()});
  const Value xp = CastTo(call.input(1), PartOf(dtype));
  const Value fp = CastTo(call.input(2), dtype);
  if (xp.rank() != 1 || xp.elements() == 0 || fp.rank() == 0 || LengthOf(fp) != xp.elements())
    return Invalid("xp must be a vector as long as the last axis of fp, but they are ",
                   ToString(xp.shape()), " and ", ToString(fp.shape()));
  WK_RETURN_IF_ERROR(CheckPlaces(xp));
  const Shape shape = WithLast(fp.shape(), call.input(0).shape());
  WK_RETURN_IF_ERROR(CheckShape(shape));
  const Value high = Searched(xp, x, true);
  const Value low = high - 1;
  return Reshaped(
      MapAll({x, TakenAt(xp, low), TakenAt(xp, high), TakenAt(fp, low), TakenAt(fp, high)},
             [&](const Terms& t) {
               const auto beyond = [&](const char* side) {
                 return call.Has(side) ? Like(call.Number(side), t[3]) : t[3];
               };
               const Term between = (t[4] - t[3]) / (t[2] - t[1]) * (t[0] - t[1]) + t[3];
               return Choose(
                   t[0] < t[1], beyond("left"),
                   Choose(Equals(t[0], t[1]), t[3], Choose(t[2] < t[0], beyond("right"), between)));
             }),
      shape);
}

}  // namespace

std::vector<OpDef> SplineOps() {
  using enum AttrKind;
  return {{"map_coordinates",
           "x at any places, by splines, as scipy.ndimage.map_coordinates. coordinates is [d, "
           "...], for the last d axes of x; any before those are a batch. Integers give float64.",
           {"x", "coordinates"},
           {{"order", kSize, "The splines' degree, up to 5.", 3},
            {"mode",
             kChoice,
             "What lies past the edges.",
             "constant",
             {"constant", "grid-constant", "nearest", "mirror", "reflect", "grid-mirror", "wrap",
              "grid-wrap"}},
            {"cval", kReal, "The constant.", 0},
            {"prefilter", kBool,
             "Whether the splines pass through the samples; if not, they smooth them.", true}},
           ExpandMapCoordinates},
          {"interp",
           "Straight lines between the points (xp, fp), at x, as numpy.interp. Axes of fp before "
           "its last are a batch.",
           {"x", "xp", "fp"},
           {{"left", kReal, "The value before the first point. Default: that point's."},
            {"right", kReal, "The same after the last."}},
           ExpandInterp}};
}

Operand MapCoordinates(const Arg& x, const Arg& coordinates, const SplineOptions& options) {
  return Build("map_coordinates", {x, coordinates},
               {{"order", options.order},
                {"mode", options.mode},
                {"cval", options.cval},
                {"prefilter", options.prefilter}});
}
Operand Interp(const Arg& x, const Arg& xp, const Arg& fp, std::optional<double> left,
               std::optional<double> right) {
  Attrs attrs = IfGiven("left", left);
  SetIfGiven(attrs, "right", right);
  return Build("interp", {x, xp, fp}, std::move(attrs));
}

}  // namespace wavekiln

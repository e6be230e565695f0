#include "wavekiln/ops/iir.h"

#include <cmath>
#include <numbers>

#include "wavekiln/graph/evaluator.h"
#include "wavekiln/graph/loops.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

using term::Add;
using term::Mul;
using term::Sub;

constexpr int64_t kMostSections = 256;

// Those of prim::Cascade, from b0, b1, b2, a1 and a2. With the poles at c +- sqrt(d), d is the
// value at c of -(z^2 + a1 z + a2), and q - d b0 that of b0 z^2 + b1 z + b2. Both would cancel near
// |c| = 1, so they are expanded about the whole number that is nearest to c.
Terms WeightsOf(const Terms& section) {
  const auto& [b0, b1, b2] = std::tie(section[0], section[1], section[2]);
  const Term c = Mul(section[3], term::Number(-0.5, b0));
  const Term near = term::Round(c, term::Rounding::kEven);
  const Term gap = Sub(c, near);
  const Term d = Add(Mul(gap, gap), Sub(Mul(Sub(Add(c, c), near), near), section[4]));
  const Term value = Add(Mul(Add(Mul(b0, near), b1), near), b2);
  const Term slope = Add(Mul(b0, Add(near, near)), b1);
  return {b0, Add(slope, Mul(b0, Add(gap, gap))),
          Add(value, Add(Mul(slope, gap), Mul(b0, Add(Mul(gap, gap), d)))), c, d};
}

// A filter's results, and its states after the last sample as SciPy has them: [..., states].
struct Filtered {
  Value y;
  Value states;
};

// `sos` is [sections, 6], of x's parts. Where SciPy's section has the states (z0, z1), ours has
// (z0, z1 + c z0).
Filtered ThroughSections(const Value& given, const Value& x, const std::optional<Value>& first) {
  const Value sos = given / Sliced(given, 1, 3, 1);
  Values columns;
  for (const int column : {0, 1, 2, 4, 5}) columns.push_back(Sliced(sos, 1, column, 1));
  Values weights;
  for (int i = 0; i < prim::Cascade::kWeights; ++i)
    weights.push_back(Map(columns, [&](const Terms& t) { return WeightsOf(t)[i]; }));
  const TensorType type = {x.dtype(), WithLast(x.shape(), {2 * sos.size(0)})};
  const auto sheared = [&](const Value& states, double by) {
    const Value pairs = Reshaped(states, WithLast(x.shape(), {sos.size(0), 2}));
    const Value z0 = Sliced(pairs, x.rank(), 0, 1);
    return Reshaped(Joined({z0, Sliced(pairs, x.rank(), 1, 1) + z0 * (weights[3] * by)}, x.rank()),
                    type.shape);
  };
  if (LengthOf(x) == 0 || sos.size(0) == 0)
    return {x, first.value_or(x.builder().Fill(Term::Literal({}, x.dtype()), type.shape))};
  Values inputs = {x, Joined(weights, 1)};
  if (first) inputs.push_back(sheared(*first, 1));
  return {x.builder().Add(prim::Cascade(), inputs, x.type()),
          sheared(x.builder().Add(prim::Cascade{.gives_states = true}, inputs, type), -1)};
}

absl::StatusOr<Value> SectionsOf(const OpCall& call, DType dtype) {
  const Value given = call.input(0);
  if (given.rank() < 1 || given.rank() > 2 || LengthOf(given) != 6 || IsComplex(given.dtype()))
    return Invalid("sos must be real and [sections, 6], but is ", ToString(given.type()));
  const int64_t sections = given.elements() / 6;
  if (sections > kMostSections)
    return PastLimit("sos has ", sections, " sections, but the limit is ", kMostSections);
  return Reshaped(WithPartsOf(given, dtype), {sections, 6});
}

absl::StatusOr<Value> FirstStates(const OpCall& call, int input, DType dtype, const Shape& shape) {
  const Value given = call.input(input);
  if (BroadcastShapes(given.shape(), shape).value_or(Shape()) != shape)
    return Invalid("zi must have the shape ", ToString(shape), ", not ", ToString(given.shape()));
  return Broadcast(CastTo(given, dtype), shape);
}

absl::StatusOr<Value> ExpandSosfilt(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  WK_ASSIGN_OR_RETURN(const Value sos, SectionsOf(call, dtype));
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis", 1));
  const int last = LastAxis(call.input(1));
  const Value x = MovedAxis(CastTo(call.input(1), dtype), axis, last);
  std::optional<Value> first;
  if (call.input_count() > 2) {
    Shape shape = call.input(1).shape();
    shape[axis] = 2;
    shape.insert(shape.begin(), sos.size(0));
    WK_ASSIGN_OR_RETURN(const Value zi, FirstStates(call, 2, dtype, shape));
    first = Reshaped(MovedAxis(MovedAxis(zi, axis + 1, last + 1), 0, last),
                     WithLast(x.shape(), {2 * sos.size(0)}));
  }
  const auto [y, states] = ThroughSections(sos, x, first);
  if (call.Text("result") == "y") return MovedAxis(y, last, axis);
  return MovedAxis(MovedAxis(Reshaped(states, WithLast(x.shape(), {sos.size(0), 2})), last, 0),
                   last + 1, axis + 1);
}

// b and a of a transfer function, with a[0] = 1.
struct Ratio {
  static absl::StatusOr<Ratio> Of(const OpCall& call, DType dtype) {
    Values parts;
    for (const int i : {0, 1}) {
      const Value given = call.input(i);
      if (given.rank() > 1 || given.elements() == 0)
        return Invalid(i == 0 ? "b" : "a", " must be a vector of coefficients, but is ",
                       ToString(given.type()));
      parts.push_back(Reshaped(WithPartsOf(given, dtype), {given.elements()}));
    }
    const Value lead = Sliced(parts[1], 0, 0, 1);
    call.builder().Require(!Equals(lead, 0), "a[0] must not be 0");
    return Ratio{parts[0] / lead, parts[1] / lead};
  }

  int64_t order() const { return std::max(b.elements(), a.elements()) - 1; }

  absl::StatusOr<Filtered> Apply(const Value& x, const std::optional<Value>& first) const {
    const int last = LastAxis(x);
    WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {LengthOf(x) + order()})));
    const Value states = first.value_or(
        x.builder().Fill(Term::Literal({}, x.dtype()), WithLast(x.shape(), {order()})));
    if (x.elements() == 0) return Filtered{x, states};
    if (a.elements() == 1) {
      WK_ASSIGN_OR_RETURN(Value full, Applied("convolve", {x, b}));
      if (first) full = full + Resized(*first, last, LengthOf(full));
      return Filtered{Sliced(full, last, 0, LengthOf(x)), Sliced(full, last, LengthOf(x), order())};
    }
    if (order() > 2 || IsComplex(a.dtype()) || IsComplex(b.dtype())) return InDirectForm(x, states);
    const auto [y, pair] =
        ThroughSections(Reshaped(Joined({Resized(b, 0, 3), Resized(a, 0, 3)}, 0), {1, 6}), x,
                        first ? std::optional(Resized(*first, last, 2)) : first);
    return Filtered{y, Resized(pair, last, order())};
  }

  // The transposed one, as in SciPy.
  absl::StatusOr<Filtered> InDirectForm(const Value& x, const Value& states) const {
    WK_ASSIGN_OR_RETURN(
        const Values traces,
        Looped(x.builder(),
               {{states},
                {x},
                {Reshaped(Sliced(b, 0, 0, 1), {}), Excerpt(b, 0, 1, order()),
                 Excerpt(a, 0, 1, order())}},
               x.shape(), [&](const LoopInputs& item, ProgramBuilder&) {
                 const Value& z = item.states[0];
                 const Value& sample = item.streams[0];
                 const Value y = Reshaped(Sliced(z, 0, 0, 1), {}) + sample * item.fixed[0];
                 return Values{
                     Excerpt(z, 0, 1, order()) + sample * item.fixed[1] - y * item.fixed[2], y};
               }));
    return Filtered{traces[1], AtLastStep(traces[0], LastAxis(x))};
  }

  Value b;
  Value a;
};

absl::StatusOr<Value> ExpandLfilter(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  WK_ASSIGN_OR_RETURN(const Ratio ratio, Ratio::Of(call, dtype));
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis", 2));
  std::optional<Value> first;
  if (call.input_count() > 3) {
    Shape shape = call.input(2).shape();
    shape[axis] = ratio.order();
    WK_ASSIGN_OR_RETURN(const Value zi, FirstStates(call, 3, dtype, shape));
    first = MovedAxis(zi, axis, LastAxis(zi));
  }
  return AlongAxis(call, 2, [&](const Value& x) -> absl::StatusOr<Value> {
    WK_ASSIGN_OR_RETURN(const Filtered filtered, ratio.Apply(CastTo(x, dtype), first));
    return call.Text("result") == "y" ? filtered.y : filtered.states;
  });
}

// Forward and then backward. Each pass starts as if its first sample had always been there, to
// which the filter answers with `gain` times as much.
absl::StatusOr<Value> BothWays(const Value& x, const std::string& padtype, int64_t margin,
                               const Value& gain,
                               absl::FunctionRef<absl::StatusOr<Value>(const Value&)> filter) {
  if (padtype == "none") margin = 0;
  if (LengthOf(x) <= margin)
    return Invalid("a zero-phase filter needs more than ", margin, " samples, not ", LengthOf(x));
  const int last = LastAxis(x);
  WK_ASSIGN_OR_RETURN(Value y, Extended(x, last, margin, margin,
                                        {padtype == "odd"    ? "antireflect"
                                         : padtype == "even" ? "reflect"
                                                             : "edge"}));
  for (int pass = 0; pass < 2; ++pass) {
    const Value first = Sliced(y, last, 0, 1);
    WK_ASSIGN_OR_RETURN(y, filter(y - first));
    y = Flipped(y + first * gain, last);
  }
  return Sliced(y, last, margin, LengthOf(x));
}

absl::StatusOr<Value> ExpandFiltfilt(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  WK_ASSIGN_OR_RETURN(const Ratio ratio, Ratio::Of(call, dtype));
  return AlongAxis(call, 2, [&](const Value& x) {
    return BothWays(
        CastTo(x, dtype), call.Text("padtype"), call.IntegerOr("padlen", 3 * (ratio.order() + 1)),
        Summed(ratio.b, 0) / Summed(ratio.a, 0), [&](const Value& y) -> absl::StatusOr<Value> {
          WK_ASSIGN_OR_RETURN(const Filtered filtered, ratio.Apply(y, {}));
          return filtered.y;
        });
  });
}

// Sections of the first order can be told only if they are constant.
int64_t OrderOfSections(const Value& sos) {
  const std::optional<Tensor> known = EvaluateConstant(sos.builder().program(), sos.id());
  std::array<int64_t, 2> lacks = {};
  for (int64_t i = 2; known && i < sos.elements(); i += 3)
    lacks[i % 2] += known->ComplexAt(i) == 0.0 ? 1 : 0;
  return 2 * sos.size(0) - std::ranges::min(lacks);
}

absl::StatusOr<Value> ExpandSosfiltfilt(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  WK_ASSIGN_OR_RETURN(const Value sos, SectionsOf(call, dtype));
  const auto at_zero = [&](int first) {
    return Sliced(sos, 1, first, 1) + Sliced(sos, 1, first + 1, 1) + Sliced(sos, 1, first + 2, 1);
  };
  WK_ASSIGN_OR_RETURN(const Value gain, Applied("prod", {at_zero(0) / at_zero(3)}));
  return AlongAxis(call, 1, [&](const Value& x) {
    return BothWays(CastTo(x, dtype), call.Text("padtype"),
                    call.IntegerOr("padlen", 3 * (OrderOfSections(sos) + 1)), gain,
                    [&](const Value& y) { return ThroughSections(sos, y, {}).y; });
  });
}

Attrs AttrsOf(const FiltfiltOptions& options) {
  Attrs attrs = {{"axis", options.axis}, {"padtype", options.padtype}};
  SetIfGiven(attrs, "padlen", options.padlen);
  return attrs;
}

struct Design {
  void AddSection(double b0, double b1, double b2, double c, double d) {
    weights.insert(weights.end(), {b0, b1 + 2 * c * b0, b2 + c * b1 + (c * c + d) * b0, c, d});
  }

  std::vector<double> weights;
  double gain;  // At frequency 0. The sections themselves have a gain of 1 there.
};

Design Chebyshev(int64_t order, double edge) {
  using std::numbers::pi;
  const double ripple = std::sqrt(std::pow(10, 0.005) - 1);
  const auto n = static_cast<double>(order);
  Design design = {{}, order % 2 == 0 ? 1 / std::hypot(1, ripple) : 1};
  for (int64_t m = 1 - order % 2; m < order; m += 2) {
    const std::complex<double> angle(std::asinh(1 / ripple) / n,
                                     pi * static_cast<double>(m) / (2 * n));
    const std::complex<double> analog = -std::sinh(angle) * std::tan(pi * edge / 2);
    const std::complex<double> pole = (1.0 + analog) / (1.0 - analog);
    if (m == 0) {
      const double half = pole.real() / 2;
      design.AddSection(0.5 - half, 0.5 - half, 0, half, half * half);
    } else {
      const double b = std::norm(1.0 - pole) / 4;
      design.AddSection(b, 2 * b, b, pole.real(), -pole.imag() * pole.imag());
    }
  }
  return design;
}

}  // namespace

absl::StatusOr<Value> ChebyshevLowpass(const Value& x, int64_t order, double edge,
                                       bool zero_phase) {
  if (order > 2 * kMostSections)
    return PastLimit("the order is ", order, ", but the limit is ", 2 * kMostSections);
  const Design design = Chebyshev(order, edge);
  const TensorType type = {PartOf(x.dtype()), {CeilDiv(order, 2), prim::Cascade::kWeights}};
  WK_ASSIGN_OR_RETURN(const Value weights, FloatTable(x.builder(), design.weights, type));
  const auto filter = [&](const Value& y) {
    return Scaled(y.builder().Add(prim::Cascade(), {y, weights}, y.type()), design.gain);
  };
  return zero_phase ? BothWays(x, "odd", 3 * (order + 1), Like(design.gain, x), filter) : filter(x);
}

std::vector<OpDef> IirOps() {
  using enum AttrKind;
  const std::vector<AttrDef> forward = {
      AxisAttr(), {"result", kChoice, "The samples, or the last states.", "y", {"y", "zf"}}};
  const std::vector<AttrDef> both = {
      AxisAttr(),
      {"padtype",
       kChoice,
       "How both ends are extended.",
       "odd",
       {"odd", "even", "constant", "none"}},
      {"padlen", kSize, "By how many samples. Default: 3 (order + 1)."}};
  OpDef sosfiltfilt = {"sosfiltfilt",
                       "sosfilt forward and then backward, as scipy.signal.sosfiltfilt. Unless sos "
                       "is constant, each section counts as of order 2.",
                       {"sos", "x"},
                       both,
                       ExpandSosfiltfilt};
  sosfiltfilt.settings = {"sos"};
  return {WithOptional(1, {"sosfilt",
                           "A cascade of second-order sections, as scipy.signal.sosfilt. sos is "
                           "real and [sections, 6]. Without zi it starts from rest.",
                           {"sos", "x", "zi"},
                           forward,
                           ExpandSosfilt}),
          WithOptional(1, {"lfilter",
                           "The filter b / a, as scipy.signal.lfilter. With feedback past order 2 "
                           "it is a loop; sosfilt is far quicker, and more accurate.",
                           {"b", "a", "x", "zi"},
                           forward,
                           ExpandLfilter}),
          sosfiltfilt,
          {"filtfilt",
           "The same with lfilter, as scipy.signal.filtfilt.",
           {"b", "a", "x"},
           both,
           ExpandFiltfilt}};
}

Operand Sosfilt(const Arg& sos, const Arg& x, int64_t axis) {
  return Build("sosfilt", {sos, x}, {{"axis", axis}});
}
Operand SosfiltFrom(const Arg& sos, const Arg& x, const FilterOptions& options) {
  return Build("sosfilt", AndIfGiven({sos, x}, options.zi),
               {{"axis", options.axis}, {"result", options.result}});
}
Operand Lfilter(const Arg& b, const Arg& a, const Arg& x, const FilterOptions& options) {
  return Build("lfilter", AndIfGiven({b, a, x}, options.zi),
               {{"axis", options.axis}, {"result", options.result}});
}
Operand Sosfiltfilt(const Arg& sos, const Arg& x, const FiltfiltOptions& options) {
  return Build("sosfiltfilt", {sos, x}, AttrsOf(options));
}
Operand Filtfilt(const Arg& b, const Arg& a, const Arg& x, const FiltfiltOptions& options) {
  return Build("filtfilt", {b, a, x}, AttrsOf(options));
}

}  // namespace wavekiln

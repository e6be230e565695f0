#include "wavekiln/ops/iir.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/signal_parts.h"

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

Value Cascade(const Value& x, const Value& weights) {
  return x.builder().Add(prim::Cascade(), {x, weights}, x.type());
}

absl::StatusOr<Value> ExpandSosfilt(const OpCall& call) {
  const Value given = call.input(0);
  if (given.rank() < 1 || given.rank() > 2 || LengthOf(given) != 6 || IsComplex(given.dtype()))
    return Invalid("sos must be real and [sections, 6], but is ", ToString(given.type()));
  const int64_t sections = given.elements() / 6;
  if (sections > kMostSections)
    return PastLimit("sos has ", sections, " sections, but the limit is ", kMostSections);
  const DType dtype = Inexact(call.CommonType());
  const Value rows = Reshaped(WithPartsOf(given, dtype), {sections, 6});
  const Value sos = Map({rows, Broadcast(Sliced(rows, 1, 3, 1), rows.shape())},
                        [](const Terms& t) { return term::Div(t[0], t[1]); });
  Values columns;
  for (const int column : {0, 1, 2, 4, 5}) columns.push_back(Sliced(sos, 1, column, 1));
  Values weights;
  for (int i = 0; i < prim::Cascade::kWeights; ++i)
    weights.push_back(Map(columns, [&](const Terms& t) { return WeightsOf(t)[i]; }));
  return AlongAxis(call, 1, [&](const Value& x) {
    return sections > 0 ? Cascade(CastTo(x, dtype), Joined(weights, 1)) : CastTo(x, dtype);
  });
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

// Both ends turned about their last sample.
Value OddlyExtended(const Value& x, int64_t count) {
  return Map({Padded(x, LastAxis(x), count, count, PadMode::kEdge),
              Padded(x, LastAxis(x), count, count, PadMode::kReflect)},
             [](const Terms& t) { return Add(t[0], Sub(t[0], t[1])); });
}

}  // namespace

absl::StatusOr<Value> ChebyshevLowpass(const Value& x, int64_t order, double edge,
                                       bool zero_phase) {
  if (order > 2 * kMostSections)
    return PastLimit("the order is ", order, ", but the limit is ", 2 * kMostSections);
  const Design design = Chebyshev(order, edge);
  const TensorType type = {PartOf(x.dtype()), {CeilDiv(order, 2), prim::Cascade::kWeights}};
  WK_ASSIGN_OR_RETURN(const Value weights, FloatTable(x.builder(), design.weights, type));
  if (!zero_phase) return Scaled(Cascade(x, weights), design.gain);

  const int last = LastAxis(x);
  const int64_t margin = 3 * (order + 1);
  if (LengthOf(x) <= margin)
    return Invalid("a zero-phase filter needs more than ", margin, " samples, not ", LengthOf(x));
  Value y = OddlyExtended(x, margin);
  for (int pass = 0; pass < 2; ++pass) {
    // Each pass starts as if the first sample had always been there.
    const Value first = Broadcast(Sliced(y, last, 0, 1), y.shape());
    y = Cascade(Map({y, first}, [](const Terms& t) { return Sub(t[0], t[1]); }), weights);
    y = Flipped(
        Scaled(Map({y, first}, [](const Terms& t) { return Add(t[0], t[1]); }), design.gain), last);
  }
  return Sliced(y, last, margin, LengthOf(x));
}

std::vector<OpDef> IirOps() {
  return {{"sosfilt",
           "A cascade of second-order sections from rest, as scipy.signal.sosfilt. sos is real and "
           "[sections, 6].",
           {"sos", "x"},
           {AxisAttr()},
           ExpandSosfilt}};
}

Operand Sosfilt(const Arg& sos, const Arg& x, int64_t axis) {
  return Build("sosfilt", {sos, x}, {{"axis", axis}});
}

}  // namespace wavekiln

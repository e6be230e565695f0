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

// A section's poles are c + sqrt(d) and c - sqrt(d); the pair holds c and d. Where J^2 = d, its
// state u + wJ is multiplied by c + J at each sample. Powers of that, p + qJ, stay accurate for
// poles that are close together, unlike powers of the usual matrix.
Term PolesOf(const Terms& a) {
  const auto number = [&](double value) { return term::Number(value, a[0]); };
  const Term c = Mul(a[0], number(-0.5));
  // c^2 - a2, without the cancellation near |c| = 1.
  const Term gap = Sub(term::Abs(c), number(1));
  return term::Complex(c, Add(Mul(gap, gap), Sub(Sub(term::Abs(a[0]), number(1)), a[1])));
}

// The totals of a stretch are the state that it leaves from rest, and its p, q and dq.
Fold Recursion(DType dtype) {
  const Term zero = Term::Literal({}, PartOf(dtype));
  return {.term =
              [](const Terms& x) {
                const Term c = term::Real(x[1]);
                return Terms{Mul(x[0], c), x[0], c, term::Number(1, c), term::Imag(x[1])};
              },
          .identity = {term::Cast(zero, dtype), term::Cast(zero, dtype), term::Number(1, zero),
                       zero, zero},
          .combine =
              [](const Terms& a, const Terms& b) {
                const auto& [p, q, dq] = std::tie(b[2], b[3], b[4]);
                return Terms{Add(Add(Mul(a[0], p), Mul(a[1], dq)), b[0]),
                             Add(Add(Mul(a[0], q), Mul(a[1], p)), b[1]),
                             Add(Mul(a[2], p), Mul(a[3], dq)), Add(Mul(a[2], q), Mul(a[3], p)),
                             Add(Mul(a[2], dq), Mul(a[4], p))};
              },
          .finish = [](const Terms& totals) { return totals[1]; }};
}

// `zeros` is [sections, 3] and `poles` is [sections], with the parts of x.
Value Cascade(Value x, const Value& zeros, const Value& poles) {
  const auto everywhere = [&](const Value& table, const Coords& at) {
    return Viewed(table, x.shape(), [&](const Coords&) { return at; });
  };
  for (int64_t section = 0; section < poles.size(0); ++section) {
    Values operands;
    for (int delay = 0; delay < 3; ++delay)
      operands.insert(operands.end(), {Excerpt(x, LastAxis(x), -delay, LengthOf(x)),
                                       everywhere(zeros, {section, delay})});
    const Value fed = Map(operands, [](const Terms& t) {
      return Add(Add(Mul(t[0], t[1]), Mul(t[2], t[3])), Mul(t[4], t[5]));
    });
    x = Scan({fed, everywhere(poles, {section})}, LastAxis(x), Recursion(x.dtype()));
  }
  return x;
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
  const Value poles =
      Reshaped(Map({Sliced(sos, 1, 4, 1), Sliced(sos, 1, 5, 1)}, PolesOf), {sections});
  return AlongAxis(call, 1, [&](const Value& x) { return Cascade(CastTo(x, dtype), sos, poles); });
}

struct Design {
  std::vector<double> zeros;
  std::vector<std::complex<double>> poles;
  double gain;  // At frequency 0. The sections themselves have a gain of 1 there.
};

Design Chebyshev(int64_t order, double edge) {
  using std::numbers::pi;
  const double ripple = std::sqrt(std::pow(10, 0.005) - 1);
  const auto n = static_cast<double>(order);
  Design design = {{}, {}, order % 2 == 0 ? 1 / std::hypot(1, ripple) : 1};
  for (int64_t m = 1 - order % 2; m < order; m += 2) {
    const std::complex<double> angle(std::asinh(1 / ripple) / n,
                                     pi * static_cast<double>(m) / (2 * n));
    const std::complex<double> analog = -std::sinh(angle) * std::tan(pi * edge / 2);
    const std::complex<double> pole = (1.0 + analog) / (1.0 - analog);
    if (m == 0) {
      const double half = pole.real() / 2;
      design.zeros.insert(design.zeros.end(), {0.5 - half, 0.5 - half, 0});
      design.poles.emplace_back(half, half * half);
    } else {
      const double b = std::norm(1.0 - pole) / 4;
      design.zeros.insert(design.zeros.end(), {b, 2 * b, b});
      design.poles.emplace_back(pole.real(), -pole.imag() * pole.imag());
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
  WK_ASSIGN_OR_RETURN(
      const Value zeros,
      FloatTable(x.builder(), design.zeros, {PartOf(x.dtype()), {std::ssize(design.poles), 3}}));
  const Value poles = WithPartsOf(x.builder().Constant(Tensor(design.poles)), x.dtype());
  if (!zero_phase) return Scaled(Cascade(x, zeros, poles), design.gain);

  const int last = LastAxis(x);
  const int64_t margin = 3 * (order + 1);
  if (LengthOf(x) <= margin)
    return Invalid("a zero-phase filter needs more than ", margin, " samples, not ", LengthOf(x));
  Value y = OddlyExtended(x, margin);
  for (int pass = 0; pass < 2; ++pass) {
    // Each pass starts as if the first sample had always been there.
    const Value first = Broadcast(Sliced(y, last, 0, 1), y.shape());
    y = Cascade(Map({y, first}, [](const Terms& t) { return Sub(t[0], t[1]); }), zeros, poles);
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

// Pieces of expansions that the families of signal ops share. They work along the last axis.

#ifndef WAVEKILN_OPS_SIGNAL_PARTS_H_
#define WAVEKILN_OPS_SIGNAL_PARTS_H_

#include <complex>

#include "wavekiln/ops/family.h"
#include "wavekiln/ops/window.h"

namespace wavekiln {

// The type that SciPy computes in: real integers give float64.
DType Inexact(DType dtype);
// `x` with the parts of `like`. A real one stays real.
Value WithPartsOf(const Value& x, DType like);

// The attribute "axis", and `expand` applied along it to one input.
AttrDef AxisAttr();
absl::StatusOr<Value> AlongAxis(const OpCall& call, int input,
                                absl::FunctionRef<absl::StatusOr<Value>(const Value&)> expand);
// An op of one input and an axis, which `expand` sees as the last.
OpDef AxisOp(std::string name, std::string doc, std::vector<AttrDef> attrs,
             std::function<absl::StatusOr<Value>(const OpCall&, const Value&)> expand);

inline int64_t LengthOf(const Value& x) { return x.shape().back(); }
absl::Status CheckHasSamples(const Value& x);
// `shape` with these in place of its last size.
Shape WithLast(Shape shape, const Shape& sizes);
// `factor` broadcasts to x. They have the same parts, and either may be complex.
Term Product(const Term& a, const Term& b);
Value Times(const Value& x, const Value& factor);
Value Times(const Value& x, const std::vector<double>& table);
// The table covers the last `rank` axes.
Value Times(const Value& x, const std::vector<std::complex<double>>& table, int rank = 1);
// The sum of such products over the last axis.
Value Dot(const Value& x, const Value& factor);

// The least even length from there on whose factors are 2, 3, 5 and 7.
int64_t FastLength(int64_t least);
// The transform of the last `rank` axes, which is halved for real values; and the way back to
// `length` samples, times `scale`.
Value Spectrum(const Value& x, int rank = 1);
Value Samples(const Value& bins, bool real, int64_t length, double scale, int rank = 1);

// An attribute that holds a WindowKind, and the window's values.
AttrDef WindowAttr(std::string name, std::string doc, std::optional<Attr> fallback);
absl::StatusOr<std::vector<double>> WindowValues(const Attr& kind, int64_t length, bool periodic);
// Its length, if it is given as values.
std::optional<int64_t> WindowLength(const Attr& kind);
// The attribute "nperseg", unless that is left to such a "window".
absl::StatusOr<int64_t> SegmentLength(const OpCall& call, int64_t fallback = 0);
// `count` of Slepian's windows, one after another, each with a norm of 1.
absl::StatusOr<std::vector<double>> SlepianValues(int64_t length, double half_bandwidth,
                                                  int64_t count);

// The first `size` elements of each line for which the condition holds, and then zeros.
absl::StatusOr<Value> Compressed(const Value& condition, const Value& x, int64_t size);
// Their int32 places, and then -1.
absl::StatusOr<Value> PositionsWhere(const Value& condition, int64_t size);
// `kind` is "constant", "linear" or "none".
absl::StatusOr<Value> Detrended(const Value& x, const std::string& kind);
// A Chebyshev filter of type I with 0.05 dB of ripple, once or both forward and backward. The edge
// is a share of half the sample rate.
absl::StatusOr<Value> ChebyshevLowpass(const Value& x, int64_t order, double edge, bool zero_phase);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SIGNAL_PARTS_H_

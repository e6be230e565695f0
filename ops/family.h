// What the source file of each family of ops includes.
#ifndef WAVEKILN_OPS_FAMILY_H_
#define WAVEKILN_OPS_FAMILY_H_

#include <optional>
#include <vector>

#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/ops/reduction.h"
#include "wavekiln/ops/standard.h"

namespace wavekiln {

std::vector<OpDef> ArithmeticOps();
std::vector<OpDef> BitwiseOps();
std::vector<OpDef> ConstantOps();
std::vector<OpDef> ConvolutionOps();
std::vector<OpDef> DetectionOps();
std::vector<OpDef> EinsumOps();
std::vector<OpDef> EstimationOps();
std::vector<OpDef> FeedbackOps();
std::vector<OpDef> FftOps();
std::vector<OpDef> FilterDesignOps();
std::vector<OpDef> GradientOps();
std::vector<OpDef> IirOps();
std::vector<OpDef> ImageOps();
std::vector<OpDef> LayoutOps();
std::vector<OpDef> LinalgOps();
std::vector<OpDef> MatmulOps();
std::vector<OpDef> MelOps();
std::vector<OpDef> MetricOps();
std::vector<OpDef> ModularOps();
std::vector<OpDef> MultirateOps();
std::vector<OpDef> NttOps();
std::vector<OpDef> NufftOps();
std::vector<OpDef> OrderOps();
std::vector<OpDef> ProductOps();
std::vector<OpDef> RecurrentOps();
std::vector<OpDef> ReductionOps();
std::vector<OpDef> RegistrationOps();
std::vector<OpDef> RoundingOps();
std::vector<OpDef> ScaledOps();
std::vector<OpDef> SelectionOps();
std::vector<OpDef> SequenceOps();
std::vector<OpDef> SmoothingOps();
std::vector<OpDef> SpecialOps();
std::vector<OpDef> SpectralOps();
std::vector<OpDef> SplineOps();
std::vector<OpDef> ThresholdOps();
std::vector<OpDef> TileOps();
std::vector<OpDef> TransformOps();
std::vector<OpDef> WaveletOps();
std::vector<OpDef> WindowOps();

// Sets `retime`, for an op that moves samples in time or in frequency.
void AddTimelineRule(OpDef& op);

inline OpDef WithOptional(int inputs, OpDef op) {
  op.optional_inputs = inputs;
  return op;
}

// Pieces of expansions that families share.

// The inputs in their common shape. Those that are numbers take their entry of `dtypes`.
absl::StatusOr<Values> BroadcastInputs(const OpCall& call, const std::vector<DType>& dtypes);
// Casts each input to its dtype, broadcasts them, and maps.
absl::StatusOr<Value> Elementwise(const OpCall& call, const std::vector<DType>& dtypes,
                                  absl::FunctionRef<Term(const Terms&)> function);

// The inputs in their common shape, for an op that works along their last axis. Unlike the others,
// that axis does not broadcast from a length of 1.
absl::StatusOr<Values> SignalInputs(const OpCall& call);
// a * b, real or complex, with its parts multiplied as those of `dtype`.
Term ProductIn(const Term& a, const Term& b, DType dtype);
inline int LastAxis(const Value& x) { return x.rank() - 1; }

// An FFT's lengths, from its attribute or its second input.
absl::StatusOr<std::optional<Shape>> GivenLengths(const OpCall& call);

// The type of a sum: integers are added in 64 bits.
DType SumType(DType dtype);
// The attribute "keepdims", and the shape of a reduction that has it.
AttrDef KeepDims();
Shape KeptShape(const Value& x, const std::vector<int>& axes);

// The attribute "modulus", and the ring of that and of the first `inputs` inputs.
AttrDef ModulusAttr();
absl::StatusOr<Residues> ResiduesOf(const OpCall& call, int inputs);

// Padded and Framed, for sizes that a user chose.
absl::StatusOr<Value> CheckedPad(const Value& x, int axis, int64_t before, int64_t after,
                                 PadMode mode);
absl::StatusOr<Value> CheckedFrames(const Value& x, int axis, int64_t length, int64_t hop);

// Tables that an op computes on the host have at most 2^26 elements.
absl::Status CheckTableSize(const Shape& shape);
// A table of any dtype; and one of a dtype that a user chose, which must be floating.
Value TableOf(ProgramBuilder& builder, const std::vector<double>& values, const TensorType& type);
absl::StatusOr<Value> FloatTable(ProgramBuilder& builder, const std::vector<double>& values,
                                 const TensorType& type);

// For builder functions.

Operand BuildReduction(absl::string_view op, const Arg& x, const ReduceOptions& options,
                       Attrs attrs = {});

inline const OpDef& StandardOp(absl::string_view name) { return **StandardOps().Find(name); }

inline Operand Build(absl::string_view op, const std::vector<Arg>& inputs, Attrs attrs = {}) {
  return Graph::ApplyTo(StandardOp(op), inputs, std::move(attrs));
}

template <typename T>
void SetIfGiven(Attrs& attrs, const char* name, const std::optional<T>& value) {
  if (value) attrs.emplace(name, *value);
}

// An empty list leaves the attribute to its default.
template <typename T>
void SetIfGiven(Attrs& attrs, const char* name, const std::vector<T>& list) {
  if (!list.empty()) attrs.emplace(name, list);
}

inline std::vector<Arg> AndIfGiven(std::vector<Arg> inputs, const std::optional<Operand>& last) {
  if (last) inputs.emplace_back(*last);
  return inputs;
}

template <typename T>
Attrs IfGiven(const char* name, const T& value) {
  Attrs attrs;
  SetIfGiven(attrs, name, value);
  return attrs;
}

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_FAMILY_H_

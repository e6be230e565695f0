#include "wavekiln/ops/gradient.h"

#include "wavekiln/ops/adjoint_sweep.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

absl::StatusOr<Value> GradientOf(const OpCall& call, const Value& cotangent) {
  const Value y = call.input(0);
  const Value x = call.input(1);
  if (call.IsNumber(1)) return Invalid("x must be a node, not a number");
  if (!IsFloating(x.dtype()))
    return Invalid("x is ", ToString(x.type()), ", but only floats have gradients; cast it first");
  WK_RETURN_IF_ERROR(CheckGradientFlows(y, x));
  if (!IsFloating(y.dtype()))
    return Invalid("y is ", ToString(y.type()), ", but only floats have gradients");
  const Value seed = Broadcast(CastTo(cotangent, Floating(y.dtype())), y.shape());
  WK_ASSIGN_OR_RETURN(const Values gradients, PullBack({{y, seed}}, {x}, /*recomputes=*/true));
  return CastTo(gradients[0], x.dtype());
}

absl::StatusOr<Value> ExpandGrad(const OpCall& call) {
  const Value y = call.input(0);
  if (y.elements() != 1 || IsComplex(y.dtype()))
    return Invalid("y must be one real number, but is ", ToString(y.type()),
                   "; sum it, or use vjp");
  return GradientOf(call,
                    call.builder().Fill(Term::Literal(Scalar::Float(1), DType::kFloat32), {}));
}

absl::StatusOr<Value> ExpandVjp(const OpCall& call) {
  const TensorType y = call.input(0).type();
  const TensorType cotangent = call.input(2).type();
  if ((cotangent.shape != y.shape && cotangent.rank() > 0) ||
      (IsComplex(cotangent.dtype) && !IsComplex(y.dtype)))
    return Invalid("the cotangent is ", ToString(cotangent), ", but y is ", ToString(y));
  return GradientOf(call, call.input(2));
}

absl::StatusOr<Value> ExpandStopGradient(const OpCall& call) {
  return Map(call.input(), [](const Term& x) { return term::StandIn(x, term::Number(0, x)); });
}

}  // namespace

std::vector<OpDef> GradientOps() {
  return {
      {.name = "grad",
       .doc =
           "The gradient of the real scalar y with respect to x, a node that y was computed from.",
       .inputs = {"y", "x"},
       .attrs = {},
       .expand = ExpandGrad,
       .varied = 1},
      {.name = "vjp",
       .doc = "The gradient with respect to x of the sum of Re(conj(cotangent) y).",
       .inputs = {"y", "x", "cotangent"},
       .attrs = {},
       .expand = ExpandVjp,
       .varied = 1},
      {"stop_gradient",
       "x itself, which gradients take for a constant.",
       {"x"},
       {},
       ExpandStopGradient}};
}

Operand Grad(const Arg& y, const Arg& x) { return Build("grad", {y, x}); }
Operand Vjp(const Arg& y, const Arg& x, const Arg& cotangent) {
  return Build("vjp", {y, x, cotangent});
}
Operand StopGradient(const Arg& x) { return Build("stop_gradient", {x}); }

}  // namespace wavekiln
